import { onHost } from './host.js';

/** Closes the runs on one machine that ended without closing themselves, and prunes old run folders. */
export async function sweep({ host }: { host: string }): Promise<void> {
  await onHost(host, 'Close and prune ended runs').sweepRuns();
}
