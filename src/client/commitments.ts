import { randomUUID } from 'node:crypto';
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import * as z from 'zod';
import { asUsersError } from '../cluster/failures.js';
import { readDate, readTerms, termsInput } from '../commitments/terms.js';
import { rebootWarning } from '../embedded/autostart.js';
import { Conflict, NotFound, parseInput } from '../errors.js';
import { Promises } from '../oversight/promises.js';
import {
  awaitsReminder,
  begin,
  COMMITMENT_MESSAGES as NAMES,
  isUndelivered,
  type Commitment,
  type CommitmentInput,
  type PassOutcome,
  type RunTie,
} from '../protocol/commitment.js';
import { INBOX } from '../settings/topics.js';
import { readUserSettings } from '../settings/user.js';
import { digest } from '../storage/digest.js';
import { oneLine } from '../text.js';
import type { Session } from './session.js';

const MAX_PASS = 25;

export const newCommitment = termsInput.extend({
  key: z
    .string()
    .min(1)
    .max(500)
    .nullish()
    .describe('Adding again with the same key gives the same commitment'),
});

export type NewCommitment = z.input<typeof newCommitment>;

export interface Reminders {
  dryRun: boolean;
  /** Open commitments whose reminder is still to be sent. */
  pending: Commitment[];
  /** Those whose reminder has failed five times. */
  undelivered: Commitment[];
}

export interface Pass extends Record<'due' | 'sent' | 'failed' | 'wouldSend' | 'gaveUp', number> {
  ran: true;
  dryRun: boolean;
  /** How many of the due ones were left for another pass. */
  capped: number;
}

/** Dated promises. Each is a workflow, which holds its timer. */
export class Commitments {
  constructor(private readonly session: Session) {}

  /** Returns once the commitment's timer exists. `tie` is for `kept run --check-in`. */
  async add(input: NewCommitment, tie?: RunTie): Promise<Commitment & { warnings: string[] }> {
    const { key, ...written } = parseInput(newCommitment, input);
    const id = `c-${digest(key ? `key ${key}` : randomUUID(), key ? 16 : 10)}`;
    const warnings = [rebootWarning(this.session.home) ?? []].flat();
    // Its words may have passed by the time that a key comes again.
    const known = key && this.session.home.exists() && (await this.find(id));
    if (known) return { ...known, warnings };

    const terms = readTerms(this.session.home, written, Date.now());
    const { text, topic, checkInAt } = terms;
    if (topic === INBOX && this.session.cluster)
      warnings.push(
        "In a cluster, a reminder for the inbox goes to any one worker's. Name a topic that all have.",
      );
    const request: CommitmentInput = {
      text,
      topic,
      checkInAt,
      every: written.every ?? undefined,
      run: tie,
    };
    // A cluster's workers have settings of their own, so one of them has to check the topic.
    const begun = this.session.cluster ? undefined : begin(id, terms, tie, Date.now());
    const created = await this.session
      .delegate({ name: 'startCommitment', input: { id, request, begun } }, (call) =>
        this.session.ask(call),
      )
      .catch(asUsersError);
    return { ...this.noted(created ?? (await this.show(id))), warnings };
  }

  async show(id: string): Promise<Commitment> {
    const found = await this.find(id);
    if (found) return found;
    throw new NotFound(
      `There is no commitment ${oneLine(id).slice(0, 100)}.\nList them with: kept commitment list`,
    );
  }

  /** Undelivered reminders first, then the open ones by date, then the closed. It can be a second behind. */
  async list({ open = false } = {}): Promise<Commitment[]> {
    const all = await this.search({ open });
    const rank = (commitment: Commitment): number =>
      isUndelivered(commitment) ? 0 : commitment.status === 'pending' ? 1 : 2;
    const timeOf = ({ closedAt, checkInAt }: Commitment): number =>
      closedAt ? -Date.parse(closedAt) : Date.parse(checkInAt);
    return all.sort((a, b) => rank(a) - rank(b) || timeOf(a) - timeOf(b));
  }

  /** The promise was kept. */
  deliver(id: string): Promise<Commitment> {
    return this.update(id, NAMES.deliver, { isSettledBy: 'delivered' });
  }

  withdraw(id: string): Promise<Commitment> {
    return this.update(id, NAMES.withdraw, { isSettledBy: 'withdrawn' });
  }

  /** The new date gets a reminder of its own. */
  async reschedule(id: string, when: string): Promise<Commitment> {
    const checkInAt = readDate(this.session.home, when, Date.now());
    return this.update(id, NAMES.reschedule, { input: { checkInAt } });
  }

  /** Starts a new reminder, with five new attempts. */
  resend(id: string): Promise<Commitment> {
    return this.update(id, NAMES.resend);
  }

  async reminders(): Promise<Reminders> {
    const open = await this.list({ open: true });
    const { dryRun } = readUserSettings(this.session.home).reminders;
    return {
      dryRun,
      pending: open.filter(awaitsReminder),
      undelivered: open.filter(isUndelivered),
    };
  }

  /** Has due reminders make their next attempt now. No reminder needs this in order to fire. */
  async pass(): Promise<Pass> {
    const { dryRun } = readUserSettings(this.session.home).reminders;
    const due = (await this.search({ open: true, dueBy: Date.now() })).filter(awaitsReminder);
    const attemptNow = (client: Client, id: string): Promise<PassOutcome> =>
      client.workflow
        .getHandle(id)
        .executeUpdate<PassOutcome, []>(NAMES.attemptNow)
        .catch((error: unknown) => {
          if (error instanceof WorkflowNotFoundError) return 'not-due' as const;
          throw error;
        });
    const outcomes = await this.session.ask(({ client }) =>
      Promise.all(due.slice(0, MAX_PASS).map(({ id }) => attemptNow(client, id))),
    );
    const count = (...kinds: PassOutcome[]): number =>
      outcomes.filter((outcome) => kinds.includes(outcome)).length;
    return {
      ran: true,
      dryRun,
      due: due.length - count('not-due'),
      sent: count('sent'),
      failed: count('failed', 'gave-up'),
      wouldSend: count('would-send'),
      gaveUp: count('gave-up'),
      capped: due.length - outcomes.length,
    };
  }

  private noted(commitment: Commitment): Commitment {
    new Promises(this.session.home).note(commitment);
    return commitment;
  }

  private search(filter: { open: boolean; dueBy?: number }): Promise<Commitment[]> {
    return this.session.delegate({ name: 'searchCommitments', input: filter }, (call) =>
      this.session.insist(call),
    );
  }

  private find(id: string): Promise<Commitment | undefined> {
    if (!id || id.length > 250) return Promise.resolve(undefined);
    return this.session.delegate({ name: 'findCommitment', input: id }, (call) =>
      this.session.insist(call),
    );
  }

  private async update(
    id: string,
    name: string,
    { input, isSettledBy }: { input?: object; isSettledBy?: Commitment['status'] } = {},
  ): Promise<Commitment> {
    // With an id, a call that is repeated after a crash is the same update.
    const options = { args: [input] as [unknown], updateId: randomUUID() };
    let commitment = await this.show(id);
    if (commitment.status === 'pending') {
      try {
        return this.noted(
          await this.session.ask(({ client }) =>
            client.workflow.getHandle(id).executeUpdate<Commitment, [unknown]>(name, options),
          ),
        );
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) asUsersError(error);
        commitment = await this.show(id);
      }
    }
    if (commitment.status === isSettledBy) return commitment;
    throw new Conflict(
      `The commitment is already ${commitment.status}.\nFor a new promise: kept commitment add`,
    );
  }
}
