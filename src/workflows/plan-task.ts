import {
  ApplicationFailure,
  condition,
  getExternalWorkflowHandle,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { nextRung, type Climbed, type RungName, type Setback } from '../failures/rungs.js';
import { FINAL } from '../protocol/extras.js';
import { ATTRIBUTES, FAILURES } from '../protocol/names.js';
import { REASONS, RUNGS } from '../reports/wording.js';
import {
  runAnswers,
  taskAsks,
  type Attempt,
  type Miss,
  type Outcome,
  type TaskInput,
} from './task-messages.js';

/** Takes one task up the rungs of whatever goes wrong, until it lands. It fails if the task is quarantined. */
export async function planTask({ task, policy, attempt }: TaskInput): Promise<'landed'> {
  const { parent } = workflowInfo();
  if (!parent)
    throw ApplicationFailure.nonRetryable('A task is started by its run. Start planRun instead.');
  const run = getExternalWorkflowHandle(parent.workflowId, parent.runId);
  const outcomes: Outcome[] = [];
  setHandler(runAnswers, (outcome) => void outcomes.push(outcome));

  const rungs: Climbed = {};
  const story: string[] = [];
  const show = (words: string): void =>
    setCurrentDetails([`**${words}**`, '', ...story].join('\n'));
  const end = (state: string, words: string): void => {
    show(words);
    upsertSearchAttributes([{ key: ATTRIBUTES.state, value: state }]);
  };

  for (;;) {
    show(describeAttempt(attempt));
    await condition(() => outcomes.length > 0);
    const outcome = outcomes.shift() as Outcome;
    if (outcome.landed) break;

    const next = nextRung(setbackOf(outcome), rungs, policy);
    if ('quarantine' in next) {
      const message = `Quarantined: ${next.quarantine}. ${REASONS[next.quarantine].meaning}`;
      end('quarantined', message);
      throw ApplicationFailure.nonRetryable(message, FAILURES.quarantined, next.quarantine);
    }
    rungs[next.rung] = (rungs[next.rung] ?? 0) + 1;
    story.push(`- ${RUNGS[next.rung].name}: ${RUNGS[next.rung].cause}`);
    attempt = { ...attemptFor(next.rung, outcome, attempt, task), waitMs: next.waitMs };
    await run.signal(taskAsks, { task, attempt, rungs });
  }
  end('landed', 'Landed');
  return 'landed';
}

/** Red gates on no change leave a fixer nothing to mend: the agent was wrong that the task needs none. */
function setbackOf({ setback, isEmpty }: Miss): Setback {
  const isRedForCode =
    setback.kind === 'gate-red' && setback.diagnosis.class === 'code' && !setback.ranBesideOthers;
  return isEmpty && isRedForCode ? { kind: 'no-change' } : setback;
}

function attemptFor(
  rung: RungName,
  { setback, evidence, isEmpty }: Miss,
  last: Attempt,
  task: number,
): Attempt {
  switch (rung) {
    case 'infra-retry':
      return setback.kind === 'setup-failed' ? last : { alone: true };
    case 'alone':
      return { alone: true };
    case 'fix':
      return { turn: { role: 'fix', evidence } };
    case 'fallback':
      return {
        turn: {
          role: task < 0 ? 'fix' : 'implement',
          evidence: task === FINAL ? evidence : undefined,
          isFresh: true,
        },
      };
    case 'resolve':
    case 'resolve-again':
      return { turn: { role: 'resolve' } };
    case 'nudge':
      if (setback.kind === 'no-verdict') return { turn: { role: 'review', evidence } };
      return {
        turn: { role: 'implement', after: 'nudge', evidence: isEmpty ? evidence : undefined },
      };
    case 'restart':
    case 'reconnect':
    case 'usage-limit':
    case 'new-session':
      return { turn: { role: 'implement', ...last.turn, isFresh: false, after: 'restart' } };
  }
}

function describeAttempt({ turn, alone, waitMs }: Attempt): string {
  const steps = [
    waitMs && `a wait of ${waitMs / 1000} s`,
    turn && `the agent (${turn.role})`,
    turn?.role !== 'review' && `the gates${alone ? ', alone' : ''}`,
  ];
  return `Under way: ${steps.filter(Boolean).join(', then ')}`;
}
