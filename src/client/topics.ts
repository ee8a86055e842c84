import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf, parseInput } from '../errors.js';
import { acknowledgement, checkOutbound } from '../oversight/outbound.js';
import type { Topic } from '../settings/topics.js';
import { readUserSettings } from '../settings/user.js';
import { printable } from '../text.js';
import { Courier, messageId } from '../topics/courier.js';
import { Inbox, type InboxMessage } from '../topics/inbox.js';
import { OpenTopic } from '../topics/open-topic.js';
import type { Message } from '../topics/transport.js';
import type { Caller } from './options.js';

/** Someone is waiting for the answer. */
const PATIENCE_MS = 30_000;

export const newMessage = z.strictObject({
  topic: z.string().max(100),
  text: z
    .string()
    .max(40_000)
    .overwrite((text) => printable(text).trim())
    .min(1, 'expected some text'),
  acknowledge: z
    .array(acknowledgement)
    .max(10)
    .default([])
    .describe('The advisories that an earlier try with this very text has given'),
});

export interface TopicSummary {
  name: string;
  type: Topic['type'];
  /** Its quiet hours, such as `22:00-08:00`. */
  quiet: string | null;
  /** Why it could not send as it is set. */
  problem: string | null;
}

export interface Sent {
  id: string;
  topic: string;
  sentAt: string;
}

/** The places that messages go to. None of this needs the service. */
export class Topics {
  private readonly courier: Courier;

  constructor(private readonly caller: Caller) {
    this.courier = new Courier(caller.home);
  }

  list(): TopicSummary[] {
    const { home } = this.caller;
    const { topics } = readUserSettings(home);
    const clock = (minutes: number): string =>
      new Date(minutes * 60_000).toISOString().slice(11, 16);
    return [...topics].map(([name, { type, quiet }]) => {
      const summary = { name, type, quiet: quiet?.map(clock).join('-') ?? null };
      try {
        new OpenTopic(home, topics, name);
        return { ...summary, problem: null };
      } catch (error) {
        return { ...summary, problem: messageOf(error) };
      }
    });
  }

  /** One attempt. It throws unless the text passes the outbound check, and the topic's service takes it. */
  async send(
    topic: string,
    text: string,
    acknowledge: { rule: string; reason: string }[] = [],
  ): Promise<Sent> {
    const input = parseInput(newMessage, { topic, text, acknowledge });
    this.requireTopic(topic);
    checkOutbound(this.caller.home, input.text, input.acknowledge);
    return this.deliver({ topic, text: input.text, kind: 'message' });
  }

  async test(topic: string): Promise<Sent> {
    this.requireTopic(topic);
    return this.deliver({
      topic,
      kind: 'test',
      text: `This is a test of the topic ${topic}, from kept.`,
    });
  }

  /** The built-in topic's messages, oldest first. This marks them as read. */
  inbox(): InboxMessage[] {
    return new Inbox(this.caller.home).take();
  }

  private requireTopic(name: string): void {
    new OpenTopic(this.caller.home, readUserSettings(this.caller.home).topics, name);
  }

  private async deliver(message: Omit<Message, 'id'>): Promise<Sent> {
    const id = messageId(randomUUID());
    for (const deadline = Date.now() + PATIENCE_MS; ;) {
      const result = await this.courier.send({ ...message, id });
      if (result.kind === 'sent')
        return { id, topic: message.topic, sentAt: new Date(result.at).toISOString() };
      const until = result.kind === 'failed' ? undefined : result.until;
      if (until === undefined || Math.max(until, Date.now()) > deadline) {
        const reason = result.kind === 'queued' ? 'It is too busy' : result.error;
        throw new Error(
          `The message did not reach ${message.topic}. ${reason}${until ? `, until ${new Date(until).toISOString()}.` : ''}`,
        );
      }
      await sleep(Math.max(250, until - Date.now()));
    }
  }
}
