import { readVerdict } from '../agents/verdict.js';
import type { TurnRequest, TurnResult } from '../protocol/steps.js';
import { readText } from '../storage/files.js';
import type { ActiveRun, Step } from './active-run.js';
import { runAgent } from './agent-process.js';
import { promptFor } from './briefing.js';
import { AGENT_PART } from './cli-session.js';
import { keepEvidence } from './commands.js';
import { Workspace } from './workspace.js';

/** A reviewer's turn. Nothing is collected from its worktree, so whatever it changes is dropped. */
export async function review(run: ActiveRun, step: Step, turn: TurnRequest): Promise<TurnResult> {
  const workspace = new Workspace(run, turn.worktree);
  await workspace.enter(step, turn.onto);
  const { failure, lastWords, shown, usage } = await runAgent(
    run,
    step,
    turn,
    workspace.folder,
    () => promptFor(run, turn, []),
  );
  if (failure) return { ...failure, usage };

  const findings = readVerdict(lastWords);
  const asked = { prompt: readText(step.folder.prompt), answer: lastWords };
  if ('problem' in findings) {
    run.meter.record('review-findings', 'no-verdict', asked);
    return {
      usage,
      setback: { kind: 'no-verdict' },
      evidence: keepEvidence(run, step, AGENT_PART, { summary: findings.problem, ...shown }),
    };
  }
  run.folder.findingsOf(turn.task).write(findings);
  const blocking = findings.filter(({ severity }) => severity === 'blocking').length;
  const counts = { blocking, minor: findings.length - blocking };
  run.meter.record('review-findings', blocking > 0 ? 'blocking' : 'approved', {
    ...asked,
    ...counts,
  });
  return { usage, findings: counts };
}
