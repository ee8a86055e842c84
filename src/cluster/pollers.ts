// Which workers Temporal has heard from.
import type { Client } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { SHARED_QUEUE } from '../protocol/names.js';

/** A poll lasts a minute at most, so a worker that has been silent for longer is gone. */
const SILENCE_MS = 90_000;
const IDENTITY = /^kept@([^:]+):\d+\/(\w+)$/;

export interface Poller {
  host: string;
  /** Tells two homes apart that have the same host name. */
  homeId: string;
}

export function identityOf({ host, homeId }: Poller): string {
  return `kept@${host}:${process.pid}/${homeId}`;
}

/** One that has only just died is still listed. */
export async function recentWorkers(client: Client): Promise<Poller[]> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: SHARED_QUEUE },
  });
  return pollers.flatMap(({ identity, lastAccessTime }) => {
    const [, host, homeId] = IDENTITY.exec(identity ?? '') ?? [];
    const isRecent = Date.now() - (optionalTsToMs(lastAccessTime) ?? 0) < SILENCE_MS;
    return host && homeId && isRecent ? { host, homeId } : [];
  });
}
