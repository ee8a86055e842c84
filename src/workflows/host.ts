import {
  ActivityFailure,
  ChildWorkflowFailure,
  proxyActivities,
  type ActivityInterfaceFor,
} from '@temporalio/workflow';
import type { HostActivities, SharedActivities } from '../activities/index.js';
import { messageOf } from '../errors.js';
import { hostQueue } from '../protocol/names.js';

/**
 * The activities of the machine that has a run's files; `summary` labels them in the Web UI.
 * An attempt ends early only when its worker is lost, and the next one attaches to the same work.
 * Deadlines are the activities' own business, since they count only time awake.
 */
export function onHost<Activities = HostActivities>(
  host: string,
  summary: string,
): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    taskQueue: hostQueue(host),
    summary,
    startToCloseTimeout: '30 days',
    heartbeatTimeout: '2 seconds',
    retry: { initialInterval: '50 ms', backoffCoefficient: 1, maximumAttempts: 10_000 },
  });
}

export const anywhere = proxyActivities<SharedActivities>({
  startToCloseTimeout: '2 seconds',
  retry: { initialInterval: '50 ms', maximumAttempts: 20 },
});

/** What lies under Temporal's own wrapping of a failure. */
export function rootCause(error: unknown): unknown {
  const isWrapper = error instanceof ActivityFailure || error instanceof ChildWorkflowFailure;
  return isWrapper && error.cause ? rootCause(error.cause) : error;
}

export function describeError(error: unknown): string {
  return messageOf(rootCause(error)).slice(0, 500);
}
