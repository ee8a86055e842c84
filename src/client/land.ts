import path from 'node:path';
import { BadInput } from '../errors.js';
import { readAuthorship } from '../git/authorship.js';
import { currentBranch, findBranch } from '../git/branches.js';
import { Git } from '../git/git.js';
import { PlanRefs } from '../git/plan-refs.js';
import { findRepository, type Repository } from '../git/repository.js';
import { matchTasks } from '../git/trailers.js';
import { planArgument } from '../reports/outcome.js';
import type { RunView } from '../reports/run-view.js';
import { Lander, type Outcome } from '../runs/lander.js';
import { readProject } from '../runs/project.js';
import { PullRequest } from '../runs/pull-request.js';
import type { RunFolder } from '../runs/run-folder.js';
import { fingerprinted, type Snapshot } from '../runs/snapshot.js';
import { some } from '../text.js';
import type { Caller } from './options.js';

export interface LandOptions {
  /** The branch to land in. By default the one that the run started from. */
  into?: string;
  /** Pushes the run's branch and opens a pull request, and changes no branch here. */
  pr?: boolean;
  /** Ends the gates; nothing is then changed. */
  signal?: AbortSignal;
}

export type Landing = { branch: string; base: string; warnings: string[] } & Outcome;

export async function landRun(
  caller: Caller,
  folder: RunFolder,
  view: RunView,
  { into, pr, signal }: LandOptions,
): Promise<Landing> {
  const { env, notify } = caller;
  const plan = planArgument(view, caller.resolve('.'));
  const runAgain = (problem: string): BadInput =>
    new BadInput(`${problem}\nFirst: kept run ${plan}`);
  if (view.state === 'paused') throw new BadInput(`The run is paused.\nFirst: kept resume ${plan}`);
  if (view.state !== 'succeeded')
    throw runAgain(`The run is ${view.state}, and only one that has succeeded can land.`);

  const { planPath, baseBranch } = folder.snapshot;
  const repository = await checkoutOf(caller, folder.snapshot.repository);
  const checkout = new Git(repository.root, env);
  const refs = await PlanRefs.find(new Git(repository.gitDir, env), planPath);
  if (!refs) throw runAgain("The plan's refs have been deleted.");
  const tip = await refs.tip();
  if (!tip)
    throw runAgain(`${view.branch} has commits of yours, but lacks some that the run has landed.`);

  const base = into ?? baseBranch ?? (await currentBranch(checkout));
  if (!base || base === view.branch || !(await findBranch(checkout, base))) {
    const problem =
      base && base !== view.branch
        ? `There is no branch ${base}.`
        : 'The run did not start from a branch of yours.';
    throw new BadInput(`${problem}\nName one with: kept land ${plan} --into main`);
  }

  const request = pr ? await PullRequest.prepare(checkout, env, view, base) : undefined;
  const { signs } = await readAuthorship(checkout);
  const lander = new Lander({
    folder,
    view,
    repository,
    checkout,
    env,
    notify,
    base,
    tip,
    signs,
    plan,
    signal,
  });
  const outcome = await (request ? lander.propose(request) : lander.land());
  const added = await tasksAdded(folder.snapshot, repository, env);
  const unrun =
    added.length > 0
      ? [
          `The plan has gained tasks that have not run: ${some(added)}. Run them with: kept run ${plan}`,
        ]
      : [];
  return { branch: view.branch, base, ...outcome, warnings: [...lander.warnings, ...unrun] };
}

/** The ids of the open tasks that the plan's file has now, and the run did not. */
async function tasksAdded(
  { planPath, tasks }: Snapshot,
  { root }: Repository,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const file = path.resolve(root, planPath);
  // The file may be gone or half rewritten, which is no reason not to land.
  const now = await readProject({ file, shownAs: planPath, repository: undefined, env }).catch(
    () => undefined,
  );
  const written = now?.plan.tasks.map(fingerprinted) ?? [];
  const known = matchTasks(written, tasks);
  return written.flatMap(({ id, done }, position) => (done || known.has(position) ? [] : id));
}

/** The checkout that the run started in may be a linked worktree that is gone by now. */
async function checkoutOf(caller: Caller, { root, gitDir }: Repository): Promise<Repository> {
  for (const folder of [root, caller.resolve('.')]) {
    const found = await findRepository(folder, caller.env);
    if (found?.gitDir === gitDir) return found;
  }
  throw new BadInput(`${root} is gone.\nGo to another checkout of that repository.`);
}
