import {
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  executeChild,
  isCancellation,
  sleep,
  TemporalFailure,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { JobActivities } from '../activities/jobs.js';
import type { FiringEnd, FiringOrders, FiringRef, JobRequest } from '../protocol/job.js';
import { ATTRIBUTES, FAILURES, WORKFLOW_TASK_TIMEOUT_MS } from '../protocol/names.js';
import { describeError, onHost, rootCause } from './host.js';
import { planRun } from './plan-run.js';

type OnHost = (summary: string) => JobActivities;

const SCHEDULED_AT = { name: 'TemporalScheduledStartTime', type: 'DATETIME' } as const;

/** One firing of a job. It fails if the job does. */
export async function job({ host, name, catchesUp }: JobRequest): Promise<FiringEnd> {
  const { workflowId, runId, typedSearchAttributes } = workflowInfo();
  const firing = { name, runId };
  const at: OnHost = (summary) => onHost<JobActivities>(host, summary);

  const scheduledAt = catchesUp ?? typedSearchAttributes.get(SCHEDULED_AT)?.getTime();
  const opened = await at('Open the firing').openFiring({ ...firing, workflowId, scheduledAt });
  const end = 'outcome' in opened ? opened : await fire(at, firing, opened);

  upsertSearchAttributes([{ key: ATTRIBUTES.state, value: end.outcome }]);
  if (end.outcome === 'failed')
    throw ApplicationFailure.nonRetryable(end.reason, FAILURES.jobFailed);
  return end;
}

/** If the workflow is cancelled or terminated, the machine ends the firing's processes and records that. */
async function fire(at: OnHost, firing: FiringRef, orders: FiringOrders): Promise<FiringEnd> {
  let end: FiringEnd | undefined;
  try {
    if (orders.hasGate) end = await at('Gate').runJobGate(firing);
    end ??= await watchingTheTime(orders, at('Tell of the overrun'), firing, () =>
      orders.isPlan ? runPlan(at('Read the plan'), firing, orders) : at('Run').runJobWork(firing),
    );
  } catch (error) {
    if (isCancellation(error) || !(error instanceof TemporalFailure)) throw error;
    end = { outcome: 'failed', reason: describeError(error) };
  }
  await at('Record the outcome').closeFiring(firing, end);
  return end;
}

async function watchingTheTime<T>(
  { expectedMs }: FiringOrders,
  host: JobActivities,
  firing: FiringRef,
  work: () => Promise<T>,
): Promise<T> {
  if (!expectedMs) return work();
  const watch = new CancellationScope();
  watch
    .run(() =>
      sleep(expectedMs, { summary: 'Expected duration' }).then(() => host.noteOverrun(firing)),
    )
    .catch(() => undefined);
  return work().finally(() => watch.cancel());
}

async function runPlan(
  host: JobActivities,
  firing: FiringRef,
  { timeoutMs }: FiringOrders,
): Promise<FiringEnd> {
  const prepared = await host.prepareJobPlan(firing);
  if ('outcome' in prepared) return prepared;
  const { workflowId, request } = prepared;
  const options = {
    workflowId,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    parentClosePolicy: 'REQUEST_CANCEL',
  } as const;
  try {
    await CancellationScope.withTimeout(timeoutMs, () =>
      executeChild(planRun, { ...options, args: [request] }),
    );
    return { outcome: 'succeeded' };
  } catch (error) {
    const cause = rootCause(error);
    const isOpen =
      (error as Error).name === 'WorkflowExecutionAlreadyStartedError' ||
      (cause instanceof ApplicationFailure && cause.type === FAILURES.alreadyOpen);
    if (isOpen) return { outcome: 'skipped', reason: 'Its plan has an open run.' };
    if (
      CancellationScope.current().consideredCancelled ||
      !(error instanceof ChildWorkflowFailure || isCancellation(error))
    )
      throw error;
    return {
      outcome: 'failed',
      reason: isCancellation(error)
        ? `Its run was cancelled, or ran out of time. See: kept show ${workflowId}`
        : describeError(error),
    };
  }
}
