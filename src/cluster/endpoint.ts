// Where Temporal is, be it the embedded server or a cluster, and how to connect to it.
import fs from 'node:fs';
import { Client, Connection, type TLSConfig } from '@temporalio/client';
import { BadInput, messageOf } from '../errors.js';
import { tlsFilesOf, type ClusterSettings } from '../settings/cluster.js';
import type { Home } from '../storage/home.js';

export interface Target {
  address: string;
  namespace: string;
  tls?: TLSConfig | boolean;
  apiKey?: string;
}

export interface Endpoint extends Target {
  /** This machine's name. */
  host: string;
  ui: string | null;
  api: string | null;
}

export function targetOf(home: Home, settings: ClusterSettings): Target {
  const { tls } = settings;
  if (typeof tls !== 'object') return { ...settings, tls };
  const { ca, cert, key } = tlsFilesOf(home, settings);
  try {
    return {
      ...settings,
      tls: {
        serverNameOverride: tls.serverName,
        serverRootCACertificate: ca ? fs.readFileSync(ca) : undefined,
        clientCertPair:
          cert && key ? { crt: fs.readFileSync(cert), key: fs.readFileSync(key) } : undefined,
      },
    };
  } catch (cause) {
    throw new BadInput(`${home.path('config.yaml')}: temporal.tls: ${messageOf(cause)}`, { cause });
  }
}

/** It connects at its first call, and retries none: the SDK's retries outlive a closed connection, and then crash the process. */
export function clientFor({ address, namespace, tls, apiKey }: Target): Client {
  const channelArgs = {
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_reconnect_backoff_ms': 500,
    'grpc.enable_http_proxy': 0,
    // A page of a list holds a thousand commitments.
    'grpc.max_receive_message_length': 128 * 2 ** 20,
  };
  const metadata = { 'temporal-namespace': namespace };
  return new Client({
    connection: Connection.lazy({ address, tls, apiKey, metadata, channelArgs, interceptors: [] }),
    namespace,
  });
}
