// The stop gate, as a run uses it: for an agent that has changed nothing, or says that it is blocked.
import { ruleOnStop } from '../oversight/stop-gate.js';
import type { TurnRequest } from '../protocol/steps.js';
import type { ActiveRun } from './active-run.js';
import type { AgentEnd } from './agent-process.js';

/** Gives the question for the user, or nothing if the agent is to be prompted again. The rungs bound that. */
export function questionIn(
  run: ActiveRun,
  turn: TurnRequest,
  { lastWords = '', signOff }: Partial<AgentEnd>,
): string | undefined {
  const { id, title } = run.folder.labelOf(turn.task);
  const holds = turn.holds ?? 0;
  const { verdict, evidence } = ruleOnStop({
    lastWords,
    blockedBy: signOff?.kind === 'blocked' ? signOff.text : undefined,
    isUnattended: true,
    holds,
    plan: { name: run.snapshot.planPath, open: [`Task ${id}: ${title}`], isTracked: true },
    hasCommitment: () => true,
  });
  const ticket = run.meter.record('stop-gate', verdict, {
    lastWords,
    holds,
    openTasks: 1,
    isInRun: true,
  });
  if (verdict === 'continue') run.meter.expect(run.folder.key, `stop ${turn.task}`, ticket);
  return evidence['question'];
}

export function gradeHold(run: ActiveRun, turn: TurnRequest, hasWorked: boolean): void {
  if (turn.holds) run.meter.settle(run.folder.key, `stop ${turn.task}`, () => hasWorked);
}
