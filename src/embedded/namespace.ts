// What kept needs to exist in Temporal.
import { ScheduleAlreadyRunning, type Client, type ScheduleOptions } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { ATTRIBUTES, SHARED_QUEUE, WORKFLOWS } from '../protocol/names.js';

const RETENTION = '90 days';
const SWEEP_SCHEDULE = 'kept-sweep';

export async function prepareNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  await client.workflowService.updateNamespace({
    namespace,
    config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
  });
}

/** The worker closes ended runs as they end. This catches any that it missed, and prunes. */
export async function scheduleSweep(client: Client, host: string): Promise<void> {
  const action: ScheduleOptions['action'] = {
    type: 'startWorkflow',
    workflowType: WORKFLOWS.sweep,
    workflowId: `sweep@${host}`,
    taskQueue: SHARED_QUEUE,
    args: [{ host }],
    workflowExecutionTimeout: '10 minutes',
    typedSearchAttributes: [{ key: ATTRIBUTES.kind, value: 'sweep' }],
  };
  const spec = { intervals: [{ every: '15 minutes' }] } satisfies ScheduleOptions['spec'];
  try {
    await client.schedule.create({
      scheduleId: SWEEP_SCHEDULE,
      spec,
      action,
      policies: { overlap: 'SKIP', catchupWindow: '1 minute' },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await client.schedule
      .getHandle(SWEEP_SCHEDULE)
      .update((schedule) => ({ ...schedule, spec, action }));
  }
}
