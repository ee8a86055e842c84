// Whether an agent that has stopped should have. It serves a plan's run and the Stop hook alike.
import { MAX_HOLDS } from '../failures/rungs.js';
import { onlyAsksLeave, readLastWords } from './last-words.js';

export interface OpenPlan {
  name: string;
  /** Each as `Task 3: Title`. */
  open: string[];
  /** Whether the plan shows what is done. Without that, its tasks read as open for ever. */
  isTracked: boolean;
}

export interface Stop {
  lastWords: string;
  /** What follows `KEPT: blocked`. */
  blockedBy?: string;
  /** Nobody is watching, so a question has to be taken to someone, and no gate has yet seen any claim. */
  isUnattended: boolean;
  holds: number;
  /** The plan that it was working through. */
  plan: OpenPlan | undefined;
  hasCommitment: (promise: string) => boolean;
}

export interface Ruling {
  verdict: 'continue' | 'allow' | 'escalate';
  /** The facts that it rests on, by name. */
  evidence: Record<string, string>;
  /** For the agent if it is to continue, and for the user if it escalates. */
  reason: string;
  /** The evidence does not settle it. It is allowed unless a judge says otherwise. */
  isUnclear?: boolean;
}

export function ruleOnStop(stop: Stop): Ruling {
  const ruling = weigh(stop);
  if (stop.holds < MAX_HOLDS) return ruling;
  return {
    ...ruling,
    verdict: ruling.verdict === 'continue' ? 'escalate' : ruling.verdict,
    isUnclear: false,
  };
}

function weigh({ lastWords, blockedBy, isUnattended, plan, hasCommitment }: Stop): Ruling {
  const words = readLastWords(lastWords);
  const question =
    blockedBy === undefined
      ? words.question
      : onlyAsksLeave(blockedBy)
        ? undefined
        : blockedBy || 'The agent is blocked.';
  if (question && isUnattended)
    return { verdict: 'escalate', evidence: { question }, reason: question };

  const { promise } = words;
  if (promise && !isUnattended && !hasCommitment(promise)) {
    return {
      verdict: 'continue',
      evidence: { promise },
      reason: `You said “${promise}”, and no commitment exists for that, so nobody will be reminded. Register it with kept's commitment_add tool (or: kept commitment add "…" --at "…"), or take the promise back.`,
    };
  }
  if (question) return { verdict: 'allow', evidence: { question }, reason: 'It has a question.' };
  if (!plan || plan.open.length === 0)
    return { verdict: 'allow', evidence: {}, reason: 'It has no open task.' };

  const { name, open, isTracked } = plan;
  const tasks = `${name} has ${open.length} open task${open.length === 1 ? '' : 's'}, starting with “${open[0]}”`;
  const evidence = { 'open-tasks': tasks, 'last-message': lastWords.slice(-4000) };
  const reason = `${tasks}, and you gave no reason to stop. Go on with it, or say what stands in your way.`;
  if (isUnattended) return { verdict: 'continue', evidence, reason };
  if (words.hasTrouble) return { verdict: 'allow', evidence, reason: 'It has met an error.' };
  const isUnclear = words.claimsCompletion || (!isTracked && !words.admitsMore);
  return { verdict: isUnclear ? 'allow' : 'continue', evidence, reason, isUnclear };
}
