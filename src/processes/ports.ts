// Gates that run side by side need ports that no other has.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import envPaths from 'env-paths';
import { hasCode } from '../errors.js';
import { digest } from '../storage/digest.js';
import { makeFolder, unlessMissing } from '../storage/files.js';

export const PORT_COUNT = 20;
/** Below the service's own ports, and those that the system hands out. */
const [LOWEST, HIGHEST] = [10_000, 20_000];
const RANGES = (HIGHEST - LOWEST) / PORT_COUNT;

/**
 * The first port of a range that is this folder's for as long as it exists. The claims are links in
 * the user's cache, so that they hold across runs, workers and homes.
 */
export async function claimPorts(folder: string): Promise<number> {
  const ledger = makeFolder(path.join(envPaths('kept', { suffix: '' }).cache, 'ports'));
  const start = Number.parseInt(digest(folder, 6), 16);
  for (let offset = 0; offset < RANGES; offset++) {
    const first = LOWEST + ((start + offset) % RANGES) * PORT_COUNT;
    const link = path.join(ledger, String(first));
    if (unlessMissing(() => fs.readlinkSync(link)) === folder) return first;
    if (fs.existsSync(link)) continue;
    fs.rmSync(link, { force: true });
    try {
      fs.symlinkSync(folder, link);
    } catch (error) {
      if (hasCode(error, 'EEXIST')) continue;
      throw error;
    }
    const free = await Promise.all(
      Array.from({ length: PORT_COUNT }, (_, index) => isFree(first + index)),
    );
    if (free.every(Boolean)) return first;
    fs.rmSync(link, { force: true });
  }
  throw new Error(`No ${PORT_COUNT} ports in a row are free between ${LOWEST} and ${HIGHEST}.`);
}

async function isFree(port: number): Promise<boolean> {
  const server = net.createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
    await once(server.close(), 'close');
    return true;
  } catch (error) {
    return !hasCode(error, 'EADDRINUSE');
  }
}
