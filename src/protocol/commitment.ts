// A commitment as its workflow holds it, and what can be asked of one.
import type { Outcome, Tries } from './delivery.js';

export const MAX_NUDGES = 10;

export const COMMITMENT_MESSAGES = {
  show: 'show',
  confirm: 'confirm',
  deliver: 'deliver',
  withdraw: 'withdraw',
  reschedule: 'reschedule',
  resend: 'resend',
  attemptNow: 'attemptNow',
} as const;

/** The plan whose success delivers a commitment. */
export interface RunTie {
  host: string;
  /** The plan's folder on that machine. */
  plan: string;
}

export interface CommitmentInput {
  text: string;
  /** An ISO instant, or words. */
  checkInAt: string;
  topic?: string;
  every?: string;
  run?: RunTie;
}

/** The input once it has been checked. */
export interface Terms {
  text: string;
  checkInAt: string;
  topic: string;
  everyMs: number | null;
}

export interface Commitment extends Terms {
  /** The workflow id. */
  id: string;
  /** `delivered` means that the promise was kept. */
  status: 'pending' | 'delivered' | 'withdrawn';
  createdAt: string;
  closedAt: string | null;
  checkInReminderAttempts: number;
  checkInReminderSentAt: string | null;
  checkInReminderFailedAt: string | null;
  /** Why the last attempt did not get through. */
  checkInReminderError: string | null;
  nudges: number;
  /** The id of the run that it is tied to. */
  run: string | null;
}

/** All that a commitment knows, which it hands to itself when its history starts anew. */
export interface Carried {
  commitment: Commitment;
  /** Counts the reminders: a new date or a resend makes a new one. */
  occurrence: number;
  reminder: Tries;
  nudge: Tries;
}

export interface ReminderRequest {
  kind: 'reminder' | 'nudge';
  /** The same for every attempt at one message. */
  key: string;
  commitment: Commitment;
  run?: RunStanding;
}

export interface RunStanding {
  hasSucceeded: boolean;
  /** Its state, in a sentence. */
  words: string;
}

/** What a pass came to for one commitment. */
export type PassOutcome = Outcome | 'would-send' | 'not-due';

/** What a new commitment knows. */
export function begin(id: string, terms: Terms, tie: RunTie | undefined, now: number): Carried {
  return {
    commitment: {
      id,
      ...terms,
      status: 'pending',
      createdAt: new Date(now).toISOString(),
      closedAt: null,
      checkInReminderAttempts: 0,
      checkInReminderSentAt: null,
      checkInReminderFailedAt: null,
      checkInReminderError: null,
      nudges: 0,
      run: tie?.plan ?? null,
    },
    occurrence: 1,
    reminder: { attempts: 0, nextAt: Date.parse(terms.checkInAt) },
    nudge: { attempts: 0, nextAt: now + (terms.everyMs ?? 0) },
  };
}

/** The reminder for the date is still to be sent. */
export function awaitsReminder(commitment: Commitment): boolean {
  return (
    commitment.status === 'pending' &&
    !commitment.checkInReminderSentAt &&
    !commitment.checkInReminderFailedAt
  );
}

export function isUndelivered(commitment: Commitment): boolean {
  return commitment.status === 'pending' && commitment.checkInReminderFailedAt !== null;
}
