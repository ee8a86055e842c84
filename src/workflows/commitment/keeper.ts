import {
  condition,
  proxyActivities,
  setCurrentDetails,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { HostActivities } from '../../activities/index.js';
import type { ReminderActivities } from '../../activities/messages.js';
import {
  awaitsReminder,
  isUndelivered,
  MAX_NUDGES,
  type Carried,
  type Commitment,
  type PassOutcome,
  type ReminderRequest,
  type RunStanding,
  type RunTie,
} from '../../protocol/commitment.js';
import { afterAttempt, type SendResult, type Tries } from '../../protocol/delivery.js';
import { ATTRIBUTES, hostQueue } from '../../protocol/names.js';
import { describeReminder } from '../../reports/commitment-state.js';
import { escapeMarkdown } from '../../reports/markdown.js';
import { resultOf, SEND_OPTIONS, local } from '../sending.js';

/** A dry run looks again this long after the date has passed, within these bounds, in case it has ended. */
const DRY_RUN_PAUSE_MS = { least: 1000, most: 15 * 60_000 };

const { sendReminder, noteUndelivered } = proxyActivities<ReminderActivities>(SEND_OPTIONS);

function iso(time: number): string {
  return new Date(time).toISOString();
}

/** It names the commitment and the occurrence, never the text, which two promises may share. */
function keyOf(kind: ReminderRequest['kind'], number: number): string {
  return `${workflowInfo().firstExecutionRunId} ${kind} ${number}`;
}

/** A commitment's state, and the sends that change it. */
export class Keeper {
  private readonly sending = new Set<ReminderRequest['kind']>();
  private readonly listeners: ((outcome: PassOutcome) => void)[] = [];
  private isResting = false;
  private indexed = '';

  constructor(
    readonly carried: Carried,
    private readonly tie: RunTie | undefined,
  ) {
    this.publish();
  }

  get commitment(): Commitment {
    return this.carried.commitment;
  }

  get isOpen(): boolean {
    return this.commitment.status === 'pending';
  }

  get isDue(): boolean {
    return Date.now() >= Date.parse(this.commitment.checkInAt);
  }

  get remindAt(): number {
    return awaitsReminder(this.commitment) ? this.carried.reminder.nextAt : Infinity;
  }

  get nudgeAt(): number {
    const { everyMs, nudges } = this.commitment;
    return everyMs && nudges < MAX_NUDGES ? this.carried.nudge.nextAt : Infinity;
  }

  /** One attempt: count it, send, and only then stamp. */
  async remind(): Promise<void> {
    const outcome = await this.attemptReminder();
    for (const listener of this.listeners.splice(0)) listener(outcome);
  }

  /** A nudge gets one attempt, since another follows. Those that fall in quiet hours or downtime become one. */
  async nudge(): Promise<void> {
    const { carried } = this;
    const next = (): Tries => ({
      attempts: 0,
      nextAt: Date.now() + (this.commitment.everyMs ?? 0),
    });
    const { dryRun, quietUntil } = await local.sendPolicy(this.commitment.topic);
    if (dryRun || quietUntil) {
      carried.nudge = {
        attempts: 0,
        nextAt: quietUntil ?? Math.max(next().nextAt, this.afterDryRun(this.commitment.createdAt)),
      };
      return;
    }
    const run = await this.lookAtRun();
    if (!this.isOpen) return;
    await this.send('nudge', this.commitment.nudges + 1, run, (result) => {
      const { tries, outcome } = afterAttempt(
        { ...carried.nudge, attempts: 1 },
        result,
        Date.now(),
        [],
        1,
      );
      carried.nudge = outcome === 'waiting' ? tries : next();
      if (outcome !== 'waiting') this.change({ nudges: this.commitment.nudges + 1 });
    });
  }

  /** Has a due reminder make its next attempt now, unless its provider has said to wait. */
  async attemptNow(): Promise<PassOutcome> {
    if (!awaitsReminder(this.commitment) || !this.isDue) return 'not-due';
    const { reminder } = this.carried;
    if (
      this.isResting ||
      this.listeners.length > 0 ||
      (reminder.isHeld && reminder.nextAt > Date.now())
    )
      return 'waiting';
    reminder.nextAt = Math.min(reminder.nextAt, Date.now());
    return new Promise((resolve) => this.listeners.push(resolve));
  }

  /** No more attempts are made in this history. */
  rest(): void {
    this.isResting = true;
    for (const listener of this.listeners.splice(0)) listener('waiting');
  }

  /** Once this returns, nothing is being sent, and nothing will be. */
  async close(status: 'delivered' | 'withdrawn'): Promise<void> {
    if (this.isOpen) this.change({ status, closedAt: iso(Date.now()) });
    if (this.sending.size > 0) await condition(() => this.sending.size === 0);
    if (this.carried.reminder.isHeld)
      await local.giveUpTurn(keyOf('reminder', this.carried.occurrence));
  }

  /** Starts a new reminder, with five attempts of its own. */
  async remindAnew(checkInAt: string): Promise<void> {
    while (this.sending.has('reminder')) await condition(() => !this.sending.has('reminder'));
    if (!this.isOpen) return;
    this.carried.occurrence++;
    this.carried.reminder = { attempts: 0, nextAt: Date.parse(checkInAt) };
    for (const listener of this.listeners.splice(0)) listener('not-due');
    this.change({
      checkInAt,
      checkInReminderAttempts: 0,
      checkInReminderSentAt: null,
      checkInReminderFailedAt: null,
      checkInReminderError: null,
    });
  }

  private async attemptReminder(): Promise<PassOutcome> {
    const { carried } = this;
    const { occurrence } = carried;
    const { dryRun, retryMs } = await local.sendPolicy(this.commitment.topic);
    const run = dryRun ? undefined : await this.lookAtRun();
    if (!this.isOpen || carried.occurrence !== occurrence) return 'not-due';
    if (dryRun) {
      carried.reminder.nextAt = this.afterDryRun(this.commitment.checkInAt);
      return 'would-send';
    }

    // The count is in the history with the activity's own event, before any worker can send.
    this.commitment.checkInReminderAttempts = ++carried.reminder.attempts;
    return this.send('reminder', occurrence, run, async (result, key) => {
      const { tries, outcome } = afterAttempt(carried.reminder, result, Date.now(), retryMs);
      carried.reminder = tries;
      const stamps = {
        checkInReminderAttempts: tries.attempts,
        checkInReminderError: tries.error ?? null,
        checkInReminderSentAt: result.kind === 'sent' ? iso(result.at) : null,
        checkInReminderFailedAt: outcome === 'gave-up' ? iso(Date.now()) : null,
      };
      // If the inbox fails too, the stamp is still there for `kept status` to find.
      if (outcome === 'gave-up' && this.isOpen)
        await noteUndelivered({ ...this.commitment, ...stamps }, key).catch(() => undefined);
      if (result.kind === 'queued') Object.assign(this.commitment, stamps);
      else this.change(stamps);
      return outcome;
    });
  }

  private async send<T>(
    kind: ReminderRequest['kind'],
    number: number,
    run: RunStanding | undefined,
    record: (result: SendResult, key: string) => T | Promise<T>,
  ): Promise<T> {
    const key = keyOf(kind, number);
    this.sending.add(kind);
    try {
      const request = { kind, key, commitment: this.commitment, run };
      const summary = `Send the ${kind} to ${this.commitment.topic}`;
      return await record(
        await resultOf(sendReminder.executeWithOptions({ summary }, [request])),
        key,
      );
    } finally {
      this.sending.delete(kind);
    }
  }

  private afterDryRun(since: string): number {
    const { least, most } = DRY_RUN_PAUSE_MS;
    return Date.now() + Math.min(most, Math.max(least, Date.now() - Date.parse(since)));
  }

  /** A run that has succeeded delivers its commitment. This covers a machine that stopped in between. */
  private async lookAtRun(): Promise<RunStanding | undefined> {
    if (!this.tie) return undefined;
    const { host, plan } = this.tie;
    const standing = await proxyActivities<HostActivities>({
      taskQueue: hostQueue(host),
      scheduleToCloseTimeout: '20 seconds',
    })
      .runStanding(plan)
      .catch(() => ({
        hasSucceeded: false,
        words: `The run's state is not known: ${host} does not answer.`,
      }));
    if (standing.hasSucceeded) await this.close('delivered');
    return standing;
  }

  private change(change: Partial<Commitment>): void {
    Object.assign(this.commitment, change);
    this.publish();
  }

  /** Lists read the memo, so that they need no query for each commitment. */
  private publish(): void {
    const { commitment } = this;
    upsertMemo({ commitment });
    setCurrentDetails(
      `**${describeReminder(commitment)}**\n\nDue ${commitment.checkInAt}, in ${escapeMarkdown(commitment.topic)}\n\n> ${escapeMarkdown(commitment.text)}`,
    );

    const state = isUndelivered(commitment) ? 'undelivered' : commitment.status;
    if (this.indexed === state + commitment.checkInAt) return;
    this.indexed = state + commitment.checkInAt;
    upsertSearchAttributes([
      { key: ATTRIBUTES.kind, value: 'commitment' },
      { key: ATTRIBUTES.state, value: state },
      { key: ATTRIBUTES.topic, value: commitment.topic },
      { key: ATTRIBUTES.due, value: new Date(commitment.checkInAt) },
    ]);
  }
}
