import type { Work } from '../protocol/run-state.js';
import type { CandidateRequest, CandidateResult, TurnRequest } from '../protocol/steps.js';
import type { ActiveRun, Step } from './active-run.js';
import { keepEvidence } from './commands.js';
import { Workspace } from './workspace.js';

/** Puts a task's work on top of `onto`, as one commit. */
export async function buildCandidate(
  run: ActiveRun,
  step: Step,
  request: CandidateRequest,
): Promise<CandidateResult> {
  // The merge needs no files, but a worktree's .gitattributes say how files are to be merged.
  const workspace = new Workspace(run, request.worktree);
  await run.idleMoves.reached(workspace.folder);
  if (!workspace.exists) await workspace.enter(step, request.onto);

  const { commit, conflicts } = await rebase(run, workspace, request);
  if (commit) return { commit };
  const summary = 'The work conflicts with what has landed, in these files.';
  return {
    conflict: keepEvidence(run, step, 0, { summary, short: conflicts.slice(0, 20).join('\n') }),
  };
}

/** Nothing is signed on a guess, and what goes wrong here shows when the candidate is built in earnest. */
export async function draftCandidate(
  run: ActiveRun,
  { task, role, worktree }: TurnRequest,
  work: Work,
): Promise<Work['draft']> {
  // The guess would put a fix on top of its own red candidate.
  if (run.snapshot.signs || role === 'fix') return undefined;
  const workspace = new Workspace(run, worktree);
  return run.drafts
    .stack(work, async (onto) => (await rebase(run, workspace, { task, work, onto })).commit)
    .catch(() => undefined);
}

async function rebase(
  run: ActiveRun,
  workspace: Workspace,
  { task, work, onto }: Pick<CandidateRequest, 'task' | 'work' | 'onto'>,
): Promise<{ commit?: string; conflicts: string[] }> {
  const { tree, conflicts } = await workspace.git.merge(onto, work.commit);
  if (conflicts) return { conflicts };
  return { commit: await run.commitToLand(tree, [onto], run.commitMessage(task)), conflicts: [] };
}
