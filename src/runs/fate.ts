// What Temporal says has become of a run's workflow.
import { WorkflowNotFoundError, type Client, type WorkflowHandle } from '@temporalio/client';
import { MESSAGES } from '../protocol/names.js';
import type { EndState, Progress } from '../protocol/run-state.js';
import type { Owner } from '../protocol/steps.js';

const END_STATES: Partial<Record<string, EndState>> = {
  COMPLETED: 'succeeded',
  FAILED: 'failed',
  TIMED_OUT: 'failed',
  CANCELLED: 'cancelled',
  TERMINATED: 'terminated',
};

export function endStateOf(temporalStatus: string): EndState | undefined {
  return END_STATES[temporalStatus];
}

export type Fate =
  | { kind: 'open' }
  | { kind: 'ended'; state: EndState; at: number; runId: string }
  /** Its history has expired, or the database is a new one. */
  | { kind: 'unknown' };

export async function fateOf(client: Client, owner: Owner): Promise<Fate> {
  try {
    // The id may have passed to a newer run, or this run may have continued as new.
    const newest = await client.workflow.getHandle(owner.workflowId).describe();
    const isSameRun = newest.raw.workflowExecutionInfo?.firstRunId === owner.firstRunId;
    const { status, closeTime, runId } = isSameRun
      ? newest
      : await client.workflow.getHandle(owner.workflowId, owner.runId).describe();
    const state = endStateOf(status.name) ?? (isSameRun ? undefined : 'terminated');
    return state
      ? { kind: 'ended', state, runId, at: closeTime?.getTime() ?? Date.now() }
      : { kind: 'open' };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return { kind: 'unknown' };
    throw error;
  }
}

/** Reaches this run through continue-as-new, and never a later run under the same id. */
export function handleOf(client: Client, owner: Owner): WorkflowHandle {
  return client.workflow.getHandle(owner.workflowId, undefined, {
    firstExecutionRunId: owner.firstRunId,
  });
}

/** `null` until the run has opened. On a closed workflow it replays the history. */
export function queryProgress(
  client: Client,
  handle: WorkflowHandle,
  after: number,
  timeoutMs: number,
): Promise<Progress | null> {
  return client.withDeadline(Date.now() + timeoutMs, () =>
    handle.query<Progress | null, [number]>(MESSAGES.progress, after),
  );
}

/** Settles when the workflow closes, or when the connection is lost. Ask for its fate to learn which. */
export async function untilClosed(client: Client, owner: Owner): Promise<void> {
  await client.workflow
    .getHandle(owner.workflowId, owner.runId)
    .result()
    .catch(() => undefined);
}
