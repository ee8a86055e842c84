// Bringing a run's work into the user's own branch. Nothing else in kept changes one.
import path from 'node:path';
import { BadInput } from '../errors.js';
import { readAuthorship } from '../git/authorship.js';
import {
  currentBranch,
  filesInTheWay,
  findBranch,
  rebasedIn,
  type Branch,
} from '../git/branches.js';
import { Git } from '../git/git.js';
import { wordMessage } from '../git/message.js';
import { PlanRefs } from '../git/plan-refs.js';
import { findRepository, type Repository } from '../git/repository.js';
import { planArgument } from '../reports/outcome.js';
import type { RunView } from '../reports/run-view.js';
import { readRepositorySettings } from '../runs/project.js';
import type { RunFolder } from '../runs/run-folder.js';
import { Trial, type TrialFailure } from '../runs/trial.js';
import { shellWord, some } from '../text.js';
import type { Caller } from './options.js';
import { PullRequest } from './pull-request.js';

/** How often the base may move while its gates run. */
const MAX_ROUNDS = 3;

export interface LandOptions {
  /** The branch to land in. By default the one that the run started from. */
  into?: string;
  /** Pushes the run's branch and opens a pull request, and changes no branch here. */
  pr?: boolean;
  /** Ends the gates; nothing is then changed. */
  signal?: AbortSignal;
}

export type Landing = { branch: string; base: string } & Outcome;

type Outcome =
  | { state: 'landed' | 'already-landed'; commit: string }
  | { state: 'pull-request'; url: string }
  | Refusal;

interface Refusal {
  state: 'refused';
  reason: 'conflict' | 'gate-red' | 'uncommitted-work' | 'base-busy';
  /** What stands in the way, and what to do about it. */
  detail: string;
  evidence?: { command: string | null; output: string | null; log: string | null };
}

export async function landRun(
  caller: Caller,
  folder: RunFolder,
  view: RunView,
  { into, pr, signal }: LandOptions,
): Promise<Landing> {
  const plan = planArgument(view, caller.resolve('.'));
  if (view.state !== 'succeeded') {
    throw new BadInput(
      `The run is ${view.state}, and only one that has succeeded can land.\nFinish it with: kept run ${plan}`,
    );
  }
  const { repository, planPath, baseBranch } = folder.snapshot;
  const root = await checkoutOf(caller, repository);
  const checkout = new Git(root, caller.env);
  const base = into ?? baseBranch ?? (await currentBranch(checkout));
  const tip = await (await PlanRefs.find(new Git(repository.gitDir, caller.env), planPath))?.tip();
  if (!tip)
    throw new BadInput(`The plan's refs have been deleted.\nRun it again with: kept run ${plan}`);
  if (!base || base === view.branch || !(await findBranch(checkout, base))) {
    const problem =
      base && base !== view.branch
        ? `There is no branch ${base}.`
        : 'The run did not start from a branch of yours.';
    throw new BadInput(`${problem}\nName one with: kept land ${plan} --into main`);
  }

  const request = pr ? await PullRequest.prepare(checkout, caller.env, view, base) : undefined;
  const { signs } = await readAuthorship(checkout);
  const current = await readRepositorySettings(
    { ...repository, root },
    folder.snapshot.planGates,
    caller.env,
  );
  const snapshot = { ...folder.snapshot, ...current, repository: { ...repository, root } };
  const trial = await Trial.open(folder, snapshot, caller.env);
  const stop = (): void => void trial.stop();
  signal?.addEventListener('abort', stop);
  try {
    signal?.throwIfAborted();
    const lander = new Lander({
      caller,
      checkout,
      trial,
      view,
      base,
      tip,
      signs,
      plan,
      signal,
      gitDir: repository.gitDir,
    });
    return { branch: view.branch, base, ...(await lander.land(request)) };
  } finally {
    signal?.removeEventListener('abort', stop);
    await trial.close();
  }
}

/** The checkout that the run started in may be a linked worktree that is gone by now. */
async function checkoutOf(caller: Caller, { root, gitDir }: Repository): Promise<string> {
  for (const folder of [root, caller.resolve('.')]) {
    const found = await findRepository(folder, caller.env);
    if (found?.gitDir === gitDir) return found.root;
  }
  throw new BadInput(`${root} is gone.\nGo to another checkout of that repository.`);
}

interface Job {
  caller: Caller;
  checkout: Git;
  gitDir: string;
  trial: Trial;
  view: RunView;
  base: string;
  /** The commit to land. */
  tip: string;
  signs: boolean;
  /** The plan as a command's argument. */
  plan: string;
  signal: AbortSignal | undefined;
}

class Lander {
  constructor(private readonly job: Job) {}

  async land(request: PullRequest | undefined): Promise<Outcome> {
    const { caller, checkout, trial, base, tip, view, signal } = this.job;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const before = await findBranch(checkout, base);
      if (!before) break;
      const merged = await this.merge(before.commit);
      if (typeof merged !== 'string') return merged;
      const obstacle = request ? undefined : await this.obstacle(before, merged);
      if (obstacle) return obstacle;

      caller.notify(`Gating ${view.branch} as it would be on ${base}…`);
      const failure = await trial.gate(merged, tip);
      signal?.throwIfAborted();
      if (failure) return this.red(failure);
      if (request) return { state: 'pull-request', url: await request.open(tip) };

      const now = await findBranch(checkout, base);
      if (now?.commit === before.commit)
        return (await this.obstacle(now, merged)) ?? this.move(now, merged);
    }
    return refuse(
      'base-busy',
      `${base} keeps moving while its gates run.\nTry again once it rests.`,
    );
  }

  /** The commit that the base would move to. */
  private async merge(onto: string): Promise<string | Outcome> {
    const { checkout, base, tip, view, signs } = this.job;
    if (await checkout.isAncestor(tip, onto)) return { state: 'already-landed', commit: onto };
    if (await checkout.isAncestor(onto, tip)) return tip;

    const { tree, conflicts } = await checkout.merge(onto, tip);
    if (conflicts)
      return refuse(
        'conflict',
        `${view.branch} conflicts with ${base} in ${some(conflicts)}.\n${this.catchUp('resolve the conflicts')}`,
      );
    // A squash or a rebase has brought the work in under other commits.
    if (tree === (await checkout.run(['rev-parse', `${onto}^{tree}`])))
      return { state: 'already-landed', commit: onto };
    const message = wordMessage(`Merge ${view.branch}: ${view.title}`, [
      `Carries out ${path.basename(view.plan)}.`,
    ]);
    return checkout.commit(tree, [onto, tip], `${message}\n`, signs);
  }

  private async obstacle(
    { commit, checkedOutIn }: Branch,
    merged: string,
  ): Promise<Refusal | undefined> {
    const { caller, gitDir, base } = this.job;
    if (rebasedIn(gitDir, base))
      return refuse('base-busy', `${base} is being rebased.\nFinish or abort that first.`);
    const files = checkedOutIn
      ? await filesInTheWay(new Git(checkedOutIn, caller.env), commit, merged)
      : [];
    if (files.length === 0) return undefined;
    return refuse(
      'uncommitted-work',
      `Landing would overwrite your uncommitted ${some(files)} in ${checkedOutIn}.\nCommit, stash or move that work first.`,
    );
  }

  private async move({ commit, checkedOutIn }: Branch, merged: string): Promise<Outcome> {
    const { caller, checkout, base } = this.job;
    if (!checkedOutIn) {
      await checkout.run(['update-ref', '-m', 'kept land', `refs/heads/${base}`, merged, commit]);
      return { state: 'landed', commit: merged };
    }
    // By default git overwrites an ignored file, and a stash that it applies again can conflict.
    const args = [
      'merge',
      '--ff-only',
      '--no-squash',
      '--no-overwrite-ignore',
      '--no-autostash',
      '--no-verify-signatures',
      merged,
    ];
    const { code, stderr } = await new Git(checkedOutIn, caller.env, { keepsSparse: true }).attempt(
      args,
    );
    return code === 0
      ? { state: 'landed', commit: merged }
      : refuse('uncommitted-work', `git would not update ${checkedOutIn}:\n${stderr}`);
  }

  private red({ summary, command, short, log, isEnvironment }: TrialFailure): Refusal {
    const remedy = isEnvironment
      ? 'The environment seems to be at fault. Mend it, and land again.'
      : this.catchUp('mend it there');
    return {
      ...refuse('gate-red', `The merged tree is red. ${summary}\n${remedy}`),
      evidence: { command: command ?? null, output: short ?? null, log: log ?? null },
    };
  }

  private catchUp(then: string): string {
    const { base, view, plan } = this.job;
    return `Merge ${shellWord(base)} into ${view.branch} and ${then}. Then: kept land ${plan}`;
  }
}

function refuse(reason: Refusal['reason'], detail: string): Refusal {
  return { state: 'refused', reason, detail };
}
