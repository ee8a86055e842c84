// What kept needs to exist in Temporal.
import { ScheduleAlreadyRunning, type Client } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { ATTRIBUTES, SHARED_QUEUE, WORKFLOWS } from '../protocol/names.js';

const RETENTION = '90 days';

export async function prepareNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  await client.workflowService.updateNamespace({
    namespace,
    config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
  });
}

/** The worker closes ended runs as they end. This catches any that it missed, and prunes. */
export async function scheduleSweep(client: Client, host: string): Promise<void> {
  try {
    await client.schedule.create({
      scheduleId: `kept-sweep@${host}`,
      spec: { intervals: [{ every: '15 minutes' }] },
      policies: { overlap: 'SKIP', catchupWindow: '1 minute' },
      action: {
        type: 'startWorkflow',
        workflowType: WORKFLOWS.sweep,
        workflowId: `sweep@${host}`,
        taskQueue: SHARED_QUEUE,
        args: [{ host }],
        typedSearchAttributes: [{ key: ATTRIBUTES.kind, value: 'sweep' }],
      },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
  }
}
