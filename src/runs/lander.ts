// Bringing a run's work into the user's own branch. Nothing else in kept changes one.
import path from 'node:path';
import { present } from '../errors.js';
import { findBranch, rebasedIn, type Branch } from '../git/branches.js';
import { fastForward, filesInTheWay, movedSubmodules } from '../git/checkout.js';
import { Git } from '../git/git.js';
import { wordMessage } from '../git/message.js';
import type { Repository } from '../git/repository.js';
import type { RunView } from '../reports/run-view.js';
import { shellWord, some } from '../text.js';
import { readRepositorySettings } from './project.js';
import type { PullRequest } from './pull-request.js';
import type { RunFolder } from './run-folder.js';
import { Trial } from './trial.js';

/** How often the base may move while its gates run. */
const MAX_ROUNDS = 3;

export type Outcome =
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

interface Job {
  folder: RunFolder;
  view: RunView;
  repository: Repository;
  checkout: Git;
  env: NodeJS.ProcessEnv;
  notify: (message: string) => void;
  base: string;
  /** The commit to land. */
  tip: string;
  signs: boolean;
  /** The plan as a command's argument. */
  plan: string;
  signal: AbortSignal | undefined;
}

export class Lander {
  readonly warnings: string[] = [];

  constructor(private readonly job: Job) {}

  async land(): Promise<Outcome> {
    const { checkout, base } = this.job;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const before = await findBranch(checkout, base);
      if (!before) break;
      const merged = await this.merge(before.commit);
      if (typeof merged !== 'string') return merged;
      const refusal = (await this.obstacle(before, merged)) ?? (await this.gate(merged));
      if (refusal) return refusal;

      const now = await findBranch(checkout, base);
      if (now?.commit === before.commit)
        return (await this.obstacle(now, merged)) ?? this.move(now, merged);
    }
    return refuse(
      'base-busy',
      `${base} keeps moving while its gates run.\nTry again once it rests.`,
    );
  }

  /** A pull request is merged into the remote's base, so that is the one to gate on. */
  async propose(request: PullRequest): Promise<Outcome> {
    const { checkout, base, tip } = this.job;
    const onto =
      (await request.fetchBase()) ?? present(await findBranch(checkout, base), base).commit;
    const merged = await this.merge(onto);
    if (typeof merged !== 'string') return merged;
    const refusal = await this.gate(merged);
    if (refusal) return refusal;

    const own = await checkout.list([
      'log',
      '-z',
      '--format=%h %s',
      '--no-merges',
      '--invert-grep',
      '--grep=^Kept-Task: ',
      `${onto}..${tip}`,
      '--',
    ]);
    if (own.length > 0)
      this.warnings.push(`The pull request also holds commits of yours: ${some(own)}.`);
    return { state: 'pull-request', url: await request.open(tip) };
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

  private async gate(merged: string): Promise<Refusal | undefined> {
    const { folder, view, repository, env, notify, base, signal } = this.job;
    const current = await readRepositorySettings(
      repository,
      folder.snapshot.planGates,
      env,
      merged,
    );
    // A tree that has lost its test command is not let off for that.
    const gates =
      current.gates.length > 0 || current.settings.gates ? current.gates : folder.snapshot.gates;
    notify(`Gating ${view.branch} as it would be on ${base}…`);
    const snapshot = { ...folder.snapshot, ...current, gates, repository };
    const { failure, warnings } = await Trial.hold(
      { ended: folder, snapshot, env, signal },
      merged,
      view.head,
    );
    this.warnings.push(...warnings);
    if (!failure) return undefined;

    const remedy = failure.isEnvironment
      ? 'The environment seems to be at fault. Mend it, and land again.'
      : this.catchUp('mend it there');
    return {
      ...refuse('gate-red', `The merged tree is red. ${failure.summary}\n${remedy}`),
      evidence: {
        command: failure.command ?? null,
        output: failure.short ?? null,
        log: failure.log ?? null,
      },
    };
  }

  private async obstacle(
    { commit, checkedOutIn }: Branch,
    merged: string,
  ): Promise<Refusal | undefined> {
    const { env, repository, base } = this.job;
    if (rebasedIn(repository.gitDir, base))
      return refuse('base-busy', `${base} is being rebased.\nFinish or abort that first.`);
    const files = checkedOutIn
      ? await filesInTheWay(new Git(checkedOutIn, env), commit, merged)
      : [];
    if (files.length === 0) return undefined;
    return refuse(
      'uncommitted-work',
      `Landing would overwrite your ${some(files)} in ${checkedOutIn}.\nCommit, stash or move that first.`,
    );
  }

  private async move({ commit, checkedOutIn }: Branch, merged: string): Promise<Outcome> {
    const { env, checkout, base } = this.job;
    if (!checkedOutIn) {
      await checkout.run(['update-ref', '-m', 'kept land', `refs/heads/${base}`, merged, commit]);
      return { state: 'landed', commit: merged };
    }
    const problem = await fastForward(checkedOutIn, env, merged);
    if (problem)
      return refuse('uncommitted-work', `git would not update ${checkedOutIn}:\n${problem}`);
    const moved = await movedSubmodules(checkout, commit, merged);
    if (moved.length > 0)
      this.warnings.push(
        `The work moves the submodule ${some(moved)}. Follow it with: git submodule update --init --recursive`,
      );
    return { state: 'landed', commit: merged };
  }

  private catchUp(then: string): string {
    const { base, view, plan } = this.job;
    return `Merge ${shellWord(base)} into ${view.branch} and ${then}. Then: kept land ${plan}`;
  }
}

function refuse(reason: Refusal['reason'], detail: string): Refusal {
  return { state: 'refused', reason, detail };
}
