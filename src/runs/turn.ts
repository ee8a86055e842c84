// One turn of an agent: prepare its worktree, run it, keep what it made.
import type { Setback } from '../failures/rungs.js';
import { conflictsIn } from '../git/trailers.js';
import type { TurnRequest, TurnResult } from '../protocol/steps.js';
import type { ActiveRun, Step } from './active-run.js';
import { runAgent, type AgentEnd } from './agent-process.js';
import { promptFor } from './briefing.js';
import { AGENT_PART } from './cli-session.js';
import { collect, describeConflict, keepWork, type Collected, type Handover } from './collect.js';
import { keepEvidence } from './commands.js';
import { review } from './review.js';
import { gradeHold, questionIn } from './stop.js';
import { Workspace } from './workspace.js';

export async function takeTurn(run: ActiveRun, step: Step, turn: TurnRequest): Promise<TurnResult> {
  if (turn.role === 'review') return review(run, step, turn);
  const workspace = new Workspace(run, turn.worktree);
  const handoverFile = step.folder.file<Handover>('handover');
  let handover = handoverFile.read();

  if (!handover) {
    await workspace.enter(step, turn.onto);
    // Earlier work may have changed the dependencies, and then setting up for `onto` would undo that.
    const failure =
      turn.work && workspace.hasBeenSetUp
        ? null
        : await workspace.setUp(step, turn.task, turn.onto);
    if (failure && turn.role === 'implement') {
      return {
        work: turn.work,
        setback: { kind: 'setup-failed', diagnosis: failure.diagnosis },
        evidence: failure.evidence,
      };
    }
    handover = { turn, conflicts: await applyEarlierWork(run, workspace, turn) };
    handoverFile.write(handover);
  }

  const conflicts = handover.conflicts.map(({ file }) => file);
  const needsAgent = turn.role !== 'resolve' || conflicts.length > 0;
  const end: Partial<AgentEnd> = needsAgent
    ? await runAgent(run, step, turn, workspace.folder, () => promptFor(run, turn, conflicts))
    : {};
  const collected = await collect(run, handover, end.signOff?.kind === 'no-change');
  if (!end.failure) gradeHold(run, turn, collected.isChanged);
  const outcome = judge(run, step, turn, end, collected);

  const isAcceptedAsIs = !outcome && run.task(turn.task) !== undefined;
  const work =
    collected.isChanged || isAcceptedAsIs
      ? await keepWork(run, turn, collected, !outcome)
      : undefined;
  if (work?.finished) workspace.anticipate(step, (work.draft ?? work).commit);
  const isEmpty = (isAcceptedAsIs && !collected.isChanged) || undefined;
  return {
    ...outcome,
    isEmpty,
    usage: end.usage,
    // An agent that stopped short has not chosen to drop the earlier work.
    work: work ?? (end.failure ? turn.work : undefined),
  };
}

async function applyEarlierWork(
  run: ActiveRun,
  workspace: Workspace,
  turn: TurnRequest,
): Promise<Handover['conflicts']> {
  if (!turn.work) {
    const [firstTry] = turn.isFresh
      ? (await run.workRefs.all()).filter(({ key }) => key === run.workKey(turn.task))
      : [];
    if (firstTry) await run.workRefs.setAside(firstTry.key, firstTry.work.commit);
    return [];
  }
  await workspace.checkOut(turn.onto);
  const fresh = await workspace.apply(turn.work.commit);
  const inherited = turn.work.finished
    ? []
    : conflictsIn(await run.git.run(['cat-file', 'commit', turn.work.commit]));
  // Work with conflicts has the version without them as its second parent. Taking an unmarked
  // conflict from there again is the only way to put it before the agent once more.
  const conflicts = [...new Set([...fresh, ...inherited])].map((file) =>
    describeConflict(workspace, file),
  );
  const lost = conflicts.some(({ file, unmarked }) => unmarked && !fresh.includes(file));
  if (!lost) return conflicts;
  const commit = await run.git.run(['rev-parse', `${turn.work.commit}^2`]);
  return applyEarlierWork(run, workspace, { ...turn, work: { ...turn.work, commit } });
}

/** What stands between this turn's work and the gates, if anything. */
function judge(
  run: ActiveRun,
  step: Step,
  turn: TurnRequest,
  end: Partial<AgentEnd>,
  collected: Collected,
): Omit<TurnResult, 'work'> | undefined {
  const because = (
    setback: Setback,
    summary: string,
    lines?: string[],
  ): Omit<TurnResult, 'work'> => {
    const shown = lines
      ? { long: lines.join('\n'), short: lines.slice(0, 20).join('\n') }
      : end.shown;
    return { setback, evidence: keepEvidence(run, step, AGENT_PART, { summary, ...shown }) };
  };
  const task = run.task(turn.task);

  if (end.failure) return end.failure;
  const stopped = (summary: string): Omit<TurnResult, 'work'> => {
    const question = questionIn(run, turn, end);
    return question
      ? because({ kind: 'question' }, question)
      : because({ kind: 'no-change' }, summary);
  };
  if (end.signOff?.kind === 'blocked') return stopped('The agent only asked whether to go on.');
  if (collected.unresolved.length > 0) {
    return because(
      { kind: 'unresolved' },
      'The agent left conflicts in these files.',
      collected.unresolved,
    );
  }
  if (collected.violations.length > 0) {
    const setback = {
      kind: 'gate-red',
      diagnosis: { class: 'code' },
      ranBesideOthers: false,
    } as const;
    return because(
      setback,
      'The work breaks a rule, which counts as a red gate.',
      collected.violations,
    );
  }
  if (collected.isChanged || !task) return undefined;
  if (end.signOff?.kind !== 'no-change') return stopped('The agent changed nothing.');
  if (!task.mustChange) return undefined;
  return because(
    { kind: 'no-change' },
    'The agent says that no change is needed, but the task lists files to change.',
  );
}
