// The words for a run's states, shared by the report, the terminal and the Web UI.
import type { Usage } from '../protocol/usage.js';
import type { Climbed, Reason, RungName } from '../failures/rungs.js';
import type { BranchState } from '../git/plan-refs.js';
import type { Doing, TaskStatus } from '../protocol/run-state.js';

export const RUNGS: Record<RungName, { name: string; cause: string }> = {
  'infra-retry': {
    name: 'infra retry',
    cause: 'the environment failed (FAILCLASS=infra); trying again',
  },
  alone: { name: 'rerun alone', cause: 'a gate was red beside another; running it again alone' },
  fix: { name: 'fix', cause: 'a gate is red (FAILCLASS=code); calling the fixer' },
  fallback: { name: 'fallback', cause: 'the fixer gave up; the fallback agent starts afresh' },
  resolve: { name: 'resolve', cause: 'it conflicts with landed work; resolving' },
  'resolve-again': { name: 'resolve again', cause: 'conflicts remain; resolving again' },
  nudge: { name: 'nudge', cause: 'the agent stopped short; prompting it to go on' },
  restart: { name: 'restart', cause: 'the agent crashed or hung; starting it again' },
  'usage-limit': {
    name: 'usage limit',
    cause: 'the agent is at its usage limit; waiting, or using the fallback',
  },
  'new-session': {
    name: 'new session',
    cause: "the agent's session cannot go on; starting a fresh one",
  },
  reconnect: { name: 'reconnect', cause: 'the agent could not use its service; trying again' },
};

export const REASONS: Record<Reason, { meaning: string; remedy: string }> = {
  'gate-red-env': {
    meaning: 'The environment kept failing, so the work could not be judged. No fixer was called.',
    remedy: 'Mend the environment',
  },
  'gate-red-code': {
    meaning: "A gate was still red after the fixer's last turn.",
    remedy: 'Make the task clearer, or commit a fix to the branch',
  },
  'merge-conflict': {
    meaning: 'The work conflicts with what has landed, and the agent did not resolve it.',
    remedy: 'Say in the task how the two changes fit together',
  },
  'no-change': {
    meaning: 'The agent changed nothing, though it was asked three times.',
    remedy: 'Check that the agent may edit files, or tick the task if it is already done',
  },
  'needs-answer': { meaning: 'The agent asked a question.', remedy: 'Answer it' },
  'agent-failed': {
    meaning: 'The agent kept crashing or hanging.',
    remedy: "Check the agent's command and the timeouts",
  },
  'agent-quota': {
    meaning: 'The agent is at a usage limit that would take over 24 hours of waiting.',
    remedy: 'Wait for the limit to reset',
  },
  'agent-auth': {
    meaning: 'The agent is logged out or has no credit.',
    remedy: 'Log it in, or check its key and credit',
  },
  budget: {
    meaning: 'The run has spent its budget.',
    remedy: 'Decide whether to spend budgetUsd once more',
  },
  'no-verdict': {
    meaning: 'The reviewer gave no valid verdict, so the work is not approved.',
    remedy: 'Check the reviewer',
  },
  'step-failed': { meaning: 'kept could not carry out a step.', remedy: 'Remove the cause' },
};

export function describeRungs(climbed: Climbed = {}): string {
  return (Object.entries(climbed) as [RungName, number][])
    .map(([rung, times]) => `${RUNGS[rung].name}${times > 1 ? ` ×${times}` : ''}`)
    .join(', ');
}

function utcClock(time: number): string {
  return `${new Date(time).toISOString().slice(11, 19)} UTC`;
}

/** `part` is the command that is running, where the caller can know it. */
export function describeDoing(
  doing: Doing,
  part?: { kind: string; command: string },
  clock = utcClock,
): string {
  switch (doing.kind) {
    case 'needs-slot':
      return 'waiting for an agent slot';
    case 'queued':
      return 'in the landing queue';
    case 'waiting':
      return `${doing.forLimit ? 'at a usage limit until' : 'waiting to retry at'} ${clock(doing.until)}`;
    case 'agent':
      return part?.kind === 'set-up' ? `set-up: ${part.command}` : `agent (${doing.role})`;
    case 'gates':
      return part
        ? `${part.kind.replace(/ of task .*/, '').toLowerCase()}: ${part.command}`
        : `gates${doing.alone ? ', alone' : ''}`;
  }
}

export function describeUsage(usage: Usage | null | undefined): string {
  if (!usage) return '';
  const count = (tokens: number): string =>
    tokens < 1000
      ? String(tokens)
      : tokens < 999_950
        ? `${(tokens / 1e3).toFixed(1)}k`
        : `${(tokens / 1e6).toFixed(1)}M`;
  const cost =
    usage.costUsd === null ? '' : `, $${usage.costUsd.toFixed(usage.costUsd < 0.1 ? 3 : 2)}`;
  return `${count(usage.inputTokens)} tokens in, ${count(usage.outputTokens)} out${cost}`;
}

/** The word for a task or an extra that has ended well. */
export function describeSuccess(id: string): string {
  if (id === 'final') return 'passed';
  return id.startsWith('review-') ? 'finished' : 'landed';
}

export function describeCounts(tasks: { state: TaskStatus }[]): string {
  const count = (state: TaskStatus): number => tasks.filter((task) => task.state === state).length;
  const others = {
    done: 'ticked in the plan',
    running: 'running',
    quarantined: 'quarantined',
    skipped: 'skipped',
  };
  return [
    `${count('landed')} of ${tasks.length} task${tasks.length === 1 ? '' : 's'} landed`,
    ...(Object.entries(others) as [TaskStatus, string][]).flatMap(([state, words]) =>
      count(state) > 0 ? `${count(state)} ${words}` : [],
    ),
  ].join(', ');
}

export function describeBranch(
  state: Exclude<BranchState, { kind: 'current' }>,
  branch: string,
  headRef: string,
): string {
  if (state.kind === 'checked-out') {
    return `${branch} is checked out in ${state.folder}, so kept has not moved it. To catch up there: git merge --ff-only ${headRef}`;
  }
  const files =
    state.files.length > 0 ? ` (they conflict in ${state.files.slice(0, 5).join(', ')})` : '';
  return `${branch} has commits that could not be joined with what has landed${files}. On that branch, run "git merge ${headRef}", then run the plan again.`;
}
