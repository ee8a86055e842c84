// The `temporal` key of config.yaml: a cluster to use in place of the embedded server.
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import type { Home } from '../storage/home.js';

const text = z.string().trim().min(1);

const tlsFiles = z
  .strictObject({
    ca: text.optional(),
    cert: text.optional(),
    key: text.optional(),
    serverName: text.optional(),
  })
  .refine(({ cert, key }) => !cert === !key, 'expected both cert and key, or neither');

export const clusterSchema = z.strictObject({
  address: text.regex(
    /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?$/i,
    'expected host:port, with no scheme',
  ),
  namespace: text.default('default'),
  tls: z.union([z.boolean(), tlsFiles]).optional(),
  apiKey: text.regex(/^[!-~]+$/, 'expected a key with no spaces').optional(),
});

export type ClusterSettings = z.output<typeof clusterSchema>;

/** The TLS files, by their full paths. A relative one starts at KEPT_HOME. */
export function tlsFilesOf(
  home: Home,
  { tls }: ClusterSettings,
): Partial<Record<'ca' | 'cert' | 'key', string>> {
  const { ca, cert, key } = typeof tls === 'object' ? tls : {};
  const locate = (file: string | undefined): string | undefined =>
    file && path.resolve(home.root, file.replace(/^~(?=\/)/, os.homedir()));
  return { ca: locate(ca), cert: locate(cert), key: locate(key) };
}
