import { Context } from '@temporalio/activity';
import { unstick } from '../cluster/sticky.js';
import { readDate, readTerms } from '../commitments/terms.js';
import { wordReminder, wordUndelivered } from '../commitments/wording.js';
import type { Commitment, ReminderRequest, Terms } from '../protocol/commitment.js';
import type { SendPolicy, SendResult } from '../protocol/delivery.js';
import { INBOX } from '../settings/topics.js';
import { userSettingsOrDefaults } from '../settings/user.js';
import type { Home } from '../storage/home.js';
import { messageId, type Courier } from '../topics/courier.js';
import type { Outbox } from '../topics/outbox.js';
import { quietUntil } from '../topics/quiet.js';
import type { Message } from '../topics/transport.js';
import { activity, lookup } from './attempt.js';

/** These are quick and safe to repeat, and run as local activities. */
export interface LocalActivities {
  readTerms(input: unknown, now: number): Promise<Terms>;
  readDate(when: unknown, now: number): Promise<string>;
  sendPolicy(topic: string): Promise<SendPolicy>;
  giveUpTurn(key: string): Promise<void>;
}

/** Any worker can do these. */
export interface ReminderActivities {
  sendReminder(request: ReminderRequest): Promise<SendResult>;
  noteUndelivered(commitment: Commitment, key: string): Promise<void>;
}

/** These need the outbox of one machine. */
export interface OutboxActivities {
  sendMessage(id: string): Promise<SendResult>;
  keepInInbox(id: string, error: string): Promise<void>;
}

export function createLocalActivities(home: Home, courier: Courier): LocalActivities {
  return {
    giveUpTurn: lookup((key: string) => courier.forget(messageId(key))),
    readTerms: lookup((input: unknown, now: number) => readTerms(home, input, now)),
    readDate: lookup((when: unknown, now: number) => readDate(home, when, now)),
    sendPolicy: lookup((topic: string) => {
      const { reminders, topics, timezone } = userSettingsOrDefaults(home);
      const quiet = topics.get(topic)?.quiet;
      return {
        retryMs: reminders.retry,
        dryRun: reminders.dryRun,
        quietUntil: quiet && quietUntil(quiet, Date.now(), timezone),
      };
    }),
  };
}

export function createReminderActivities(home: Home, courier: Courier): ReminderActivities {
  const zone = (): string => userSettingsOrDefaults(home).timezone;
  return {
    sendReminder: activity(async (request: ReminderRequest) => {
      const { kind, key, commitment } = request;
      const text = wordReminder(request, Date.now(), zone());
      const result = await sendOnce(courier, {
        id: messageId(key),
        topic: commitment.topic,
        kind,
        text,
        commitmentId: commitment.id,
      });
      // In a burst, this puts the stamp behind the reminders that are still to be sent.
      if (result.kind === 'sent') await unstick(Context.current().client, commitment.id);
      return result;
    }),
    noteUndelivered: activity((commitment: Commitment, key: string) =>
      putInInbox(courier, key, {
        text: wordUndelivered(commitment, zone()),
        commitmentId: commitment.id,
      }),
    ),
  };
}

export function createOutboxActivities(outbox: Outbox, courier: Courier): OutboxActivities {
  return {
    sendMessage: activity((id: string) => sendOnce(courier, outbox.read(id))),
    keepInInbox: activity((id: string, error: string) => {
      const { topic, text } = outbox.read(id);
      return putInInbox(courier, id, {
        text: `This did not reach the topic ${topic} (${error}):\n\n${text}`,
      });
    }),
  };
}

/** The workflow has counted one attempt. If its worker is lost, the retry only finds out how that went. */
async function sendOnce(courier: Courier, message: Message): Promise<SendResult> {
  if (Context.current().info.attempt === 1) return courier.send(message);
  return (
    (await courier.recall(message.id)) ?? { kind: 'failed', error: 'kept stopped during the send.' }
  );
}

async function putInInbox(
  courier: Courier,
  key: string,
  note: Pick<Message, 'text' | 'commitmentId'>,
): Promise<void> {
  const result = await courier.send({
    ...note,
    id: messageId(`${key} undelivered`),
    topic: INBOX,
    kind: 'undelivered',
  });
  if (result.kind !== 'sent')
    throw new Error(`The inbox did not take the note: ${JSON.stringify(result)}`);
}
