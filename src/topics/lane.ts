import type { Pace } from './transport.js';

/** A turn that is this near is waited for in place. */
const NEAR_MS = 300;
const FORGET_MS = 60_000;

export type Turn = { startsAt: number } | { comeBackAt: number };

/**
 * The turns of the messages for one chat or server. A message that is early gets a time to come
 * back at, and waits in its workflow: it holds nothing here, and can still be withdrawn.
 */
export class Lane {
  private readonly promised = new Map<string, number>();
  /** When the lane would be rested again, after all promised sends and after the real ones. */
  private bookedUntil = 0;
  private busyUntil = 0;
  private heldUntil = 0;
  private gapMs = 0;
  private readonly starts = new Map<string, number>();

  take(id: string, { gapMs, burst = 1, atOnce }: Pace, now: number): Turn {
    if (this.bookedUntil < now - FORGET_MS) this.promised.clear();
    this.gapMs = gapMs;
    const allowance = (burst - 1) * gapMs;
    const earliest = Math.max(now, this.heldUntil, this.busyUntil - allowance);
    const isFull = this.starts.size >= atOnce;

    let turn = this.promised.get(id);
    this.promised.delete(id);
    // After a stall, many come back at once. Those that have missed their turn go to the end.
    if (turn === undefined || (turn <= now + NEAR_MS && (isFull || earliest > now + NEAR_MS))) {
      // A service that is slow to answer sets the pace by that.
      const [oldest = now] = this.starts.values();
      const stall = isFull ? Math.max(NEAR_MS + 1, now - oldest) : 0;
      turn = Math.max(earliest, now + stall, this.bookedUntil - allowance);
      this.bookedUntil = Math.max(this.bookedUntil, turn) + Math.max(gapMs, stall / atOnce);
    }
    if (turn > now + NEAR_MS) {
      this.promised.set(id, turn);
      return { comeBackAt: Math.ceil(turn) };
    }
    const startsAt = Math.max(turn, earliest);
    this.busyUntil = Math.max(this.busyUntil, startsAt) + gapMs;
    this.starts.set(id, startsAt);
    return { startsAt };
  }

  forget(id: string): void {
    if (!this.promised.delete(id)) return;
    const last = [...this.promised.values()].reduce((latest, turn) => Math.max(latest, turn), 0);
    this.bookedUntil = Math.min(this.bookedUntil, Math.max(this.busyUntil, last + this.gapMs));
  }

  /** `waitUntil` is what the provider has asked of this message, and so of all. */
  release(id: string, waitUntil = 0): void {
    this.starts.delete(id);
    this.heldUntil = Math.max(this.heldUntil, waitUntil);
  }
}
