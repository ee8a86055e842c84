import { BadInput } from '../errors.js';
import { Git } from '../git/git.js';
import { PlanRefs } from '../git/plan-refs.js';
import { headOf, requireRepository } from '../git/repository.js';
import { WorkRefs } from '../git/work-refs.js';
import { removeWorktrees } from '../git/worktree.js';
import { hasEnded } from '../protocol/run-state.js';
import { pruneRuns } from '../runs/housekeeping.js';
import { planPathIn, PlanFolder } from '../runs/plan-folder.js';
import { RunFolder } from '../runs/run-folder.js';
import { removeFolder } from '../storage/files.js';
import { shellWord } from '../text.js';
import { Observer } from './observe.js';
import type { Session } from './session.js';

export interface Cleaned {
  folders: string[];
  refs: string[];
}

/** Removes the folders of every run that a newer run of its plan has replaced. */
export async function cleanRuns(session: Session): Promise<Cleaned> {
  return { folders: await pruneRuns(session.home, 0), refs: [] };
}

/** Removes a plan's branch, refs, runs and report, so that running it again starts from nothing. */
export async function forgetPlan(session: Session, file: string, force: boolean): Promise<Cleaned> {
  const repository = await requireRepository(session.foldersFor(file), session.env);
  const planPath = planPathIn(repository, session.resolve(file));
  const git = new Git(repository.gitDir, session.env);
  const plan = new PlanFolder(session.home, repository, planPath);
  const refs = await PlanRefs.find(git, planPath);
  const runs = RunFolder.all(session.home).filter(
    (run) => run.opened.read() && run.plan.id === plan.id,
  );
  if (!refs && runs.length === 0)
    throw new BadInput(`${file} has never run in this repository, so there is nothing to remove.`);

  for (const run of runs) {
    if (!hasEnded((await new Observer(session, run).show()).state)) {
      throw new BadInput(
        `${file} has an open run.\nEnd it first with: kept cancel ${shellWord(file)}`,
      );
    }
  }
  const atRisk = [
    ...(refs
      ? await unmergedRefs(git, refs, await headOf(new Git(repository.root, session.env)))
      : []),
    ...runs.flatMap((run) => run.ended.read()?.unsaved ?? []),
  ];
  if (atRisk.length > 0 && !force) {
    throw new BadInput(
      `These hold work that is not in your checkout's history:\n${atRisk.map((name) => `  ${name}\n`).join('')}` +
        `Merge it first, or delete it with: kept clean ${shellWord(file)} --force`,
    );
  }

  const removed = (await refs?.remove()) ?? [];
  await removeWorktrees(git.folder, (worktree) =>
    runs.some((run) => worktree.startsWith(`${run.worktrees}/`)),
  );
  const folders = [plan.path, ...runs.map((run) => run.path)];
  for (const folder of folders) await removeFolder(folder);
  return { folders, refs: removed };
}

async function unmergedRefs(git: Git, refs: PlanRefs, head: string | undefined): Promise<string[]> {
  const filter = head ? [`--no-merged=${head}`] : [];
  const patterns = [refs.headRef, `refs/heads/${refs.branch}`, new WorkRefs(git, refs).refOf('')];
  return (await git.run(['for-each-ref', '--format=%(refname)', ...filter, ...patterns]))
    .split('\n')
    .filter(Boolean);
}
