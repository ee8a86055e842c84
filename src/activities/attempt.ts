import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { BadInput, messageOf } from '../errors.js';
import { FAILURES } from '../protocol/names.js';
import { AlreadyOpen } from '../runs/host.js';

const HEARTBEAT_MS = 300;
/** For a passing I/O error, such as a lock that the user's own git holds. */
const RETRY_DELAYS_MS = [200, 1000, 3000];

/**
 * Makes an activity of a function that is safe to repeat. The attempt heartbeats, and returns as
 * soon as it is cancelled or timed out, while the work goes on for the next attempt to join.
 */
export function activity<Args extends unknown[], Result>(
  work: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    const context = Context.current();
    const beat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await Promise.race([
        withRetries(() => work(...args), context.cancellationSignal),
        context.cancelled,
      ]);
    } finally {
      clearInterval(beat);
    }
  };
}

/** Makes a local activity of a quick function. */
export function lookup<Args extends unknown[], Result>(
  read: (...args: Args) => Result,
): (...args: Args) => Promise<Result> {
  return (...args) =>
    withRetries(() => Promise.resolve(read(...args)), Context.current().cancellationSignal, []);
}

async function withRetries<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  delays = RETRY_DELAYS_MS,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof BadInput)
      throw ApplicationFailure.nonRetryable(error.message, FAILURES.badInput);
    if (error instanceof AlreadyOpen)
      throw ApplicationFailure.nonRetryable(error.message, FAILURES.alreadyOpen);
    if ((error as Error).name === 'AbortError')
      throw ApplicationFailure.nonRetryable('The step was stopped.');
    const [delay, ...rest] = delays;
    if (delay === undefined) throw ApplicationFailure.nonRetryable(messageOf(error));
    await sleep(delay, undefined, { signal });
    return withRetries(work, signal, rest);
  }
}
