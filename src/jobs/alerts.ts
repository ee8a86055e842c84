// When a job's failures and recoveries are worth a message.
import type { Outcome } from '../protocol/job.js';

const DAY_MS = 86_400_000;
/** For one run of failures, a day apart. */
const MAX_PER_STREAK = 3;
/** For a job that fails and recovers by turns. */
const MAX_PER_DAY = 3;

export interface Health {
  /** Failures since the last success. */
  failures: number;
  /** How many messages there have been about those. */
  told: number;
  /** The latest messages about failures. Trying a job by hand does not use up those of its schedule. */
  sent: { at: number; isByHand: boolean }[];
  lastFailedAt?: number;
}

export const HEALTHY: Health = { failures: 0, told: 0, sent: [] };

export type Alert =
  { kind: 'failed'; failures: number; isLast: boolean } | { kind: 'recovered'; failures: number };

export function afterFiring(
  health: Health,
  outcome: Outcome,
  now: number,
  isByHand = false,
): { health: Health; alert?: Alert } {
  if (outcome === 'skipped') return { health };
  if (outcome === 'succeeded') {
    const alert =
      health.told > 0 ? ({ kind: 'recovered', failures: health.failures } as const) : undefined;
    return { health: { ...health, failures: 0, told: 0 }, alert };
  }
  const today = health.sent.filter(({ at }) => now - at < DAY_MS);
  const next = { ...health, failures: health.failures + 1, lastFailedAt: now };
  const isDue =
    health.told === 0
      ? today.filter((one) => one.isByHand === isByHand).length < MAX_PER_DAY
      : health.told < MAX_PER_STREAK && today.length === 0;
  if (!isDue) return { health: next };
  return {
    health: { ...next, told: health.told + 1, sent: [...today, { at: now, isByHand }] },
    alert: { kind: 'failed', failures: next.failures, isLast: health.told + 1 === MAX_PER_STREAK },
  };
}
