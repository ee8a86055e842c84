import type { Client } from '@temporalio/client';

const TIMEOUT_MS = 1000;

/**
 * Has a workflow's next task wait on its task queue, and not first for the worker that has it
 * cached. If this fails, that wait times out instead.
 */
export async function unstick(client: Client, workflowId: string): Promise<void> {
  const request = { namespace: client.options.namespace, execution: { workflowId } };
  await client
    .withDeadline(Date.now() + TIMEOUT_MS, () =>
      client.workflowService.resetStickyTaskQueue(request),
    )
    .catch(() => undefined);
}
