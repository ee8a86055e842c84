// Getting one message to a topic: what a send can come to, and what follows from that.

export const MAX_ATTEMPTS = 5;
/** How long a message waits for the network or for its provider before its attempts count again. */
export const MAX_WAIT_MS = 24 * 3_600_000;
const LONGEST_PAUSE_MS = 5 * 60_000;

export type SendResult =
  | { kind: 'sent'; at: number }
  | { kind: 'failed'; error: string }
  /** The topic is busy with others, and has kept a turn for this message. Nothing was tried. */
  | { kind: 'queued'; until: number }
  /** The provider says to wait, or there is no network or no readable config.yaml. */
  | { kind: 'held'; until?: number; error: string };

export interface Tries {
  attempts: number;
  /** No attempt is made before this. */
  nextAt: number;
  /** Whether `nextAt` is someone else's to set, so that no pass may cut the wait short. */
  isHeld?: boolean;
  holds?: { since: number; count: number };
  error?: string;
}

export type Outcome = 'sent' | 'waiting' | 'failed' | 'gave-up';

/** `tries` has the attempt counted. One that was never really made is given back. */
export function afterAttempt(
  tries: Tries,
  result: SendResult,
  now: number,
  retryMs: number[],
  maxAttempts = MAX_ATTEMPTS,
): { tries: Tries; outcome: Outcome } {
  const { attempts } = tries;
  if (result.kind === 'sent') return { tries: { attempts, nextAt: now }, outcome: 'sent' };
  if (result.kind === 'queued')
    return {
      tries: { ...tries, attempts: attempts - 1, nextAt: result.until, isHeld: true },
      outcome: 'waiting',
    };

  const { error } = result;
  const { since, count } = tries.holds ?? { since: now, count: 0 };
  const patience = since + MAX_WAIT_MS;
  if (result.kind === 'held' && now < patience) {
    // The pause grows, so that a provider that says "one second" all day is not asked every second.
    const pause = Math.min(LONGEST_PAUSE_MS, (result.until ? 50 : 1000) * 2 ** count);
    const nextAt = Math.min(patience, Math.max(result.until ?? 0, now + pause));
    const holds = { since, count: count + 1 };
    return {
      tries: { attempts: attempts - 1, nextAt, isHeld: result.until !== undefined, holds, error },
      outcome: 'waiting',
    };
  }
  const wait = retryMs[attempts - 1] ?? retryMs.at(-1) ?? 0;
  return {
    tries: { attempts, nextAt: now + wait, holds: tries.holds, error },
    outcome: attempts >= maxAttempts ? 'gave-up' : 'failed',
  };
}

/** What the settings say about a send, as they are just before it. */
export interface SendPolicy {
  retryMs: number[];
  dryRun: boolean;
  /** The end of the topic's quiet hours, if it is in them. */
  quietUntil?: number;
}

/** A message that waits in one machine's outbox. Its text may quote a log, so it stays out of history. */
export interface MessageRef {
  host: string;
  id: string;
  topic: string;
}
