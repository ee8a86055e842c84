// What every workflow that sends a message needs.
import { ActivityFailure, proxyLocalActivities, type ActivityOptions } from '@temporalio/workflow';
import type { LocalActivities } from '../activities/messages.js';
import type { SendResult } from '../protocol/delivery.js';
import { describeError } from './host.js';

export const local = proxyLocalActivities<LocalActivities>({
  startToCloseTimeout: '10 seconds',
  retry: { initialInterval: '200 ms', maximumAttempts: 5 },
});

/** A retry sends nothing: it reads the receipt of the attempt whose worker was lost. */
export const SEND_OPTIONS: ActivityOptions = {
  startToCloseTimeout: '1 minute',
  heartbeatTimeout: '3 seconds',
  retry: { initialInterval: '50 ms', maximumAttempts: 10 },
};

/** A send that Temporal could not run is a failed attempt like any other. */
export function resultOf(sending: Promise<SendResult>): Promise<SendResult> {
  return sending.catch((error: unknown) => {
    if (!(error instanceof ActivityFailure)) throw error;
    return { kind: 'failed', error: describeError(error) };
  });
}
