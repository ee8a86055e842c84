// The variables that point `temporal` and `tctl` at kept's server.
import { tlsFilesOf } from '../settings/cluster.js';
import { readUserSettings } from '../settings/user.js';
import type { Session } from './session.js';

export async function temporalVariables(session: Session): Promise<Record<string, string>> {
  const { temporal } = readUserSettings(session.home);
  const { address, namespace, tls } = await session.connect();
  const { ca, cert, key } = temporal ? tlsFilesOf(session.home, temporal) : {};
  const serverName = typeof tls === 'object' ? tls.serverNameOverride : undefined;
  const variables = {
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    TEMPORAL_TLS: tls === undefined ? undefined : String(tls !== false),
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
    TEMPORAL_TLS_SERVER_NAME: serverName,
    TEMPORAL_CLI_ADDRESS: address,
    TEMPORAL_CLI_NAMESPACE: namespace,
    TEMPORAL_CLI_TLS_CA: ca,
    TEMPORAL_CLI_TLS_CERT: cert,
    TEMPORAL_CLI_TLS_KEY: key,
    TEMPORAL_CLI_TLS_SERVER_NAME: serverName,
  };
  return Object.fromEntries(
    Object.entries(variables).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
