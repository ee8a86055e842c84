import { ApplicationFailure, proxyActivities, sleep } from '@temporalio/workflow';
import type { OutboxActivities } from '../activities/messages.js';
import { afterAttempt, type MessageRef, type Outcome, type Tries } from '../protocol/delivery.js';
import { FAILURES, hostQueue } from '../protocol/names.js';
import { resultOf, SEND_OPTIONS, local } from './sending.js';

/** Gets one of kept's own messages to its topic in five attempts, or else into the inbox. */
export async function message({ host, id, topic }: MessageRef): Promise<void> {
  const outbox = proxyActivities<OutboxActivities>({ ...SEND_OPTIONS, taskQueue: hostQueue(host) });
  let tries: Tries = { attempts: 0, nextAt: 0 };
  let outcome: Outcome | undefined;

  while (outcome !== 'gave-up') {
    if (tries.nextAt > Date.now())
      await sleep(tries.nextAt - Date.now(), { summary: 'Until the next attempt' });
    const result = await resultOf(outbox.sendMessage(id));
    if (result.kind === 'sent') return;
    const { retryMs } = await local.sendPolicy(topic);
    ({ tries, outcome } = afterAttempt(
      { ...tries, attempts: tries.attempts + 1 },
      result,
      Date.now(),
      retryMs,
    ));
  }
  await outbox.keepInInbox(id, tries.error ?? '');
  throw ApplicationFailure.nonRetryable(
    `It did not reach ${topic}, and is in the inbox. ${tries.error}`,
    FAILURES.undelivered,
  );
}
