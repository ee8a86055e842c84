import type { GateDiagnosis } from './diagnosis.js';

/** Something that kept a task from landing. */
export type Setback =
  | { kind: 'gate-red'; diagnosis: GateDiagnosis; ranBesideOthers: boolean }
  | { kind: 'setup-failed'; diagnosis: GateDiagnosis }
  | { kind: 'conflict' }
  | { kind: 'unresolved' }
  | { kind: 'no-change' }
  | { kind: 'question' }
  | { kind: 'agent-crashed' }
  | { kind: 'agent-offline' }
  | { kind: 'agent-quota'; resetsAt?: number }
  | { kind: 'agent-auth' }
  /** Its context has overflowed, or it cannot be resumed. */
  | { kind: 'session-unusable' }
  | { kind: 'no-verdict' }
  /** The run goes no further with the task. */
  | { kind: 'refused'; reason: Reason };

export type RungName =
  | 'infra-retry'
  | 'alone'
  | 'fix'
  | 'fallback'
  | 'resolve'
  | 'resolve-again'
  | 'nudge'
  | 'restart'
  | 'reconnect'
  | 'usage-limit'
  | 'new-session';

/** How often a task has taken each rung. */
export type Climbed = Partial<Record<RungName, number>>;

export type Reason =
  | 'gate-red-env'
  | 'gate-red-code'
  | 'merge-conflict'
  | 'no-change'
  | 'needs-answer'
  | 'agent-failed'
  | 'agent-quota'
  | 'agent-auth'
  | 'budget'
  | 'no-verdict'
  /** kept could not carry out a step: a full disk, say, or a task workflow ended by hand. */
  | 'step-failed';

export type Next = { rung: RungName; waitMs?: number } | { quarantine: Reason };

export interface RungPolicy {
  infraDelaysMs: number[];
  fixes: number;
  /** How many separate conflicts one task may meet. */
  conflicts: number;
  hasFallback: boolean;
}

/** How often an agent that stops without a reason is prompted to go on. */
export const MAX_HOLDS = 2;
const AGENT_TRIES = 3;
const NEW_SESSIONS = 3;
/** The run bounds the time that limits take. This bounds those that lift at once. */
const USAGE_LIMITS = 100;

/** What to do about a setback. Every rung is bounded, so every task ends. */
export function nextRung(setback: Setback, climbed: Climbed, policy: RungPolicy): Next {
  const upTo = (limit: number, rung: RungName): Next | undefined =>
    (climbed[rung] ?? 0) < limit ? { rung } : undefined;
  const afterDelay = (rung: RungName, limit = Infinity): Next | undefined => {
    const waitMs = policy.infraDelaysMs.slice(0, limit)[climbed[rung] ?? 0];
    return waitMs === undefined ? undefined : { rung, waitMs };
  };
  // Waiting does not install a command, or mend a set-up that fails on work that has landed.
  const retryEnvironment = (diagnosis: GateDiagnosis): Next => {
    const mayPass = diagnosis.class === 'infra' && diagnosis.doubt !== 'missing-command';
    return afterDelay('infra-retry', mayPass ? Infinity : 1) ?? { quarantine: 'gate-red-env' };
  };

  switch (setback.kind) {
    case 'setup-failed':
      return retryEnvironment(setback.diagnosis);
    case 'gate-red':
      if (setback.diagnosis.class === 'infra') return retryEnvironment(setback.diagnosis);
      if (setback.ranBesideOthers) return { rung: 'alone' };
      return (
        upTo(policy.fixes, 'fix') ??
        upTo(policy.hasFallback ? 1 : 0, 'fallback') ?? { quarantine: 'gate-red-code' }
      );
    case 'conflict':
      return upTo(policy.conflicts, 'resolve') ?? { quarantine: 'merge-conflict' };
    case 'unresolved':
      return upTo(1, 'resolve-again') ?? { quarantine: 'merge-conflict' };
    case 'no-change':
      return upTo(MAX_HOLDS, 'nudge') ?? { quarantine: 'no-change' };
    case 'question':
      return { quarantine: 'needs-answer' };
    case 'agent-crashed':
      return upTo(AGENT_TRIES - 1, 'restart') ?? { quarantine: 'agent-failed' };
    case 'agent-offline':
      return afterDelay('reconnect') ?? { quarantine: 'agent-failed' };
    case 'agent-quota':
      return upTo(USAGE_LIMITS, 'usage-limit') ?? { quarantine: 'agent-quota' };
    case 'session-unusable':
      return upTo(NEW_SESSIONS, 'new-session') ?? { quarantine: 'agent-failed' };
    case 'no-verdict':
      return upTo(1, 'nudge') ?? { quarantine: 'no-verdict' };
    case 'refused':
      return { quarantine: setback.reason };
    case 'agent-auth':
      return { quarantine: 'agent-auth' };
  }
}
