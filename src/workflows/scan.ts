import { upsertMemo } from '@temporalio/workflow';
import type { JobActivities } from '../activities/jobs.js';
import type { Scan } from '../protocol/scan.js';
import { onHost } from './host.js';

/** Publishes what a machine has. `kept doctor` brings probes of its own; otherwise that machine's worker makes them. */
export async function scan({
  host,
  probes,
}: {
  host: string;
  probes?: Scan['probes'];
}): Promise<void> {
  const found =
    probes ?? (await onHost<JobActivities>(host, 'Probe agents and tools').probeCapabilities());
  upsertMemo({ scan: { host, at: Date.now(), probes: found } satisfies Scan });
}
