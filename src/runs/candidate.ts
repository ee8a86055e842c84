import type { CandidateRequest, CandidateResult } from '../protocol/steps.js';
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
  if (!workspace.exists) await workspace.enter(step, request.onto);

  const { tree, conflicts } = await workspace.git.merge(request.onto, request.work.commit);
  if (!conflicts)
    return {
      commit: await run.commitToLand(tree, [request.onto], run.commitMessage(request.task)),
    };
  const summary = 'The work conflicts with what has landed, in these files.';
  return {
    conflict: keepEvidence(run, step, 0, { summary, short: conflicts.slice(0, 20).join('\n') }),
  };
}
