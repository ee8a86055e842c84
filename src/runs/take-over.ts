import type { Client } from '@temporalio/client';
import { unstick } from '../cluster/sticky.js';

const STARTED = 2;

/**
 * Tells Temporal that a workflow's last worker is gone, which it would otherwise learn only from
 * timeouts, one after another. Call it before this worker takes any activity of its own.
 */
export async function takeOver(client: Client, workflowId: string): Promise<void> {
  await unstick(client, workflowId);
  const { runId, raw } = await client.workflow.getHandle(workflowId).describe();
  const lost = (raw.pendingActivities ?? []).filter(({ state }) => Number(state) === STARTED);
  // Whatever fails here is left to the timeouts.
  await Promise.allSettled(
    (raw.pendingChildren ?? []).map((child) => takeOver(client, child.workflowId ?? '')),
  );
  await Promise.allSettled(
    lost.map(({ activityId }) =>
      client.activity.fail(
        { workflowId, runId, activityId: activityId ?? '' },
        new Error('The worker was lost.'),
      ),
    ),
  );
}
