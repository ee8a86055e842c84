import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import { MAX_WAIT_MS, type SendResult } from '../protocol/delivery.js';
import { DEFAULT_INBOX, INBOX, type Topic } from '../settings/topics.js';
import { readUserSettings } from '../settings/user.js';
import { digest } from '../storage/digest.js';
import { makeFolder, readText } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { Lane } from './lane.js';
import { OpenTopic } from './open-topic.js';
import { MustWait, type Message } from './transport.js';

/** No hold outlasts a message's patience, so that its remaining attempts are real ones. */
const MAX_HOLD_MS = MAX_WAIT_MS / 4;

/** A message's id, from whatever makes it one message. It is safe in a header and as a file's name. */
export function messageId(key: string): string {
  return `msg_${digest(key, 24)}`;
}

/** Sends messages at each service's pace, and no message twice that it knows to have arrived. */
export class Courier {
  private readonly lanes = new Map<string, Lane>();
  private readonly inFlight = new Map<string, Promise<SendResult>>();

  constructor(private readonly home: Home) {}

  /** What has become of a message, if this machine knows. It sends nothing. */
  recall(id: string): Promise<SendResult> | SendResult | undefined {
    const at = Number(readText(this.receipt(id)));
    return at > 0 ? { kind: 'sent', at } : this.inFlight.get(id);
  }

  async send(message: Message): Promise<SendResult> {
    const known = this.recall(message.id);
    if (known) return known;
    const sending = this.attempt(message).finally(() => this.inFlight.delete(message.id));
    this.inFlight.set(message.id, sending);
    return sending;
  }

  /** Frees the turn of a message that will not come back for it. */
  forget(id: string): void {
    for (const lane of this.lanes.values()) lane.forget(id);
  }

  async drain(): Promise<void> {
    await Promise.allSettled(this.inFlight.values());
  }

  private async attempt(message: Message): Promise<SendResult> {
    let topics: Map<string, Topic>;
    try {
      topics = readUserSettings(this.home).topics;
    } catch {
      // The error could quote the file, and so a token.
      if (message.topic !== INBOX)
        return { kind: 'held', error: 'config.yaml cannot be read. See: kept status' };
      topics = new Map([[INBOX, DEFAULT_INBOX]]);
    }
    try {
      return await this.inTurn(new OpenTopic(this.home, topics, message.topic), message);
    } catch (error) {
      return { kind: 'failed', error: messageOf(error).split('\n')[0] ?? '' };
    }
  }

  private async inTurn(topic: OpenTopic, message: Message): Promise<SendResult> {
    const { pace } = topic;
    const lane = this.lanes.get(pace.lane) ?? new Lane();
    this.lanes.set(pace.lane, lane);
    const turn = lane.take(message.id, pace, Date.now());
    if ('comeBackAt' in turn) return { kind: 'queued', until: turn.comeBackAt };

    let until: number | undefined;
    try {
      if (turn.startsAt > Date.now()) await sleep(turn.startsAt - Date.now());
      await topic.send(message);
    } catch (error) {
      if (!(error instanceof MustWait)) throw error;
      if (error.waitMs !== undefined) until = Date.now() + Math.ceil(error.waitMs);
      return { kind: 'held', until, error: error.message };
    } finally {
      lane.release(message.id, until && Math.min(until, Date.now() + MAX_HOLD_MS));
    }
    return { kind: 'sent', at: await this.writeReceipt(message.id) };
  }

  private receipt(id: string): string {
    return path.join(receiptsOf(this.home), id);
  }

  /** The message has arrived even if the disk is full. */
  private async writeReceipt(id: string): Promise<number> {
    const at = Date.now();
    try {
      if (!fs.existsSync(receiptsOf(this.home))) makeFolder(receiptsOf(this.home));
      // Written at once, in case of a kill. Other sends need not wait for the disk as well.
      fs.writeFileSync(this.receipt(id), String(at), { mode: 0o600 });
      const file = await fs.promises.open(this.receipt(id));
      await file.sync().finally(() => file.close());
    } catch {
      // The workflow's stamp is the record. A receipt only covers a crash before it.
    }
    return at;
  }
}

export function receiptsOf(home: Home): string {
  return home.path('messages', 'receipts');
}
