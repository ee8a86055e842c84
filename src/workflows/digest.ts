import { workflowInfo } from '@temporalio/workflow';
import type { JobActivities } from '../activities/jobs.js';
import { onHost } from './host.js';

/** Posts one machine's daily digest to its topic. */
export async function digest({ host }: { host: string }): Promise<void> {
  await onHost<JobActivities>(host, 'Post the digest').postDigest(workflowInfo().runId);
}
