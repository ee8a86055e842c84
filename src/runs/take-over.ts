import type { Client } from '@temporalio/client';

const STARTED = 2;

/**
 * Tells Temporal that a workflow's last worker is gone, which it would otherwise learn only from
 * timeouts, one after another. Call it before this worker takes any activity of its own.
 */
export async function takeOver(client: Client, workflowId: string): Promise<void> {
  const { namespace } = client.options;
  await client.workflowService.resetStickyTaskQueue({ namespace, execution: { workflowId } });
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
