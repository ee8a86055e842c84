// Gathering what a turn's prompt has to say.
import { writePrompt, type PromptFacts, type PromptName } from '../agents/prompt.js';
import { FINAL, PLAN_REVIEW, REVIEW_FIX } from '../protocol/extras.js';
import type { TurnRequest } from '../protocol/steps.js';
import type { ActiveRun } from './active-run.js';
import { allowedCommands } from './cli-session.js';

export async function promptFor(
  run: ActiveRun,
  turn: TurnRequest,
  conflicts: string[],
): Promise<string> {
  const { title, context, gates, settings, prompts } = run.snapshot;
  const task = run.task(turn.task);
  const agent = run.snapshot.lineup.agents[turn.agent];
  const evidence =
    turn.evidence && run.folder.step(turn.evidence.step).evidence(turn.evidence.part).read();
  const name: PromptName =
    turn.task === REVIEW_FIX && turn.role === 'fix' && !evidence ? 'findings' : turn.role;
  const facts: PromptFacts = {
    planTitle: title,
    context,
    task: task?.text,
    isFinalCheck: turn.task === FINAL,
    note: new Map(run.folder.plan.notes.read()).get(run.folder.labelOf(turn.task).title),
    gates: [...gates, ...(task?.acceptance ?? [])],
    protect: settings.protect,
    allowed:
      agent && 'use' in agent && agent.confinement === 'allow-list'
        ? allowedCommands(run, turn).join(', ')
        : undefined,
    conflicts,
    after: turn.after,
    failure: evidence && { ...evidence, output: evidence.long ?? '' },
    findings: name === 'findings' ? run.folder.findings() : undefined,
    review: name === 'review' ? await underReview(run, turn) : undefined,
  };
  return writePrompt(name, facts, prompts);
}

/** The whole change, from before the first task that landed, in this run or an earlier one. */
async function underReview(
  run: ActiveRun,
  { task, onto }: TurnRequest,
): Promise<PromptFacts['review']> {
  const oldest = (await run.landed()).at(-1);
  const base = oldest ? await run.git.run(['rev-parse', `${oldest.commit}^`]) : onto;
  return {
    isAgainstPlan: task === PLAN_REVIEW,
    tasks: run.snapshot.tasks.map(({ text }) => text).join('\n\n'),
    base,
    diff: await run.git.run([
      'diff-tree',
      '--stat',
      '--patch',
      '--find-renames',
      '--no-color',
      base,
      onto,
    ]),
  };
}
