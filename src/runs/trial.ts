// Gating a commit outside any run, in the caller's own process, as `kept land` does.
import pLimit from 'p-limit';
import lockfile from 'proper-lockfile';
import { BadInput, hasCode, present } from '../errors.js';
import { removeWorktrees } from '../git/worktree.js';
import type { GateRef, Red } from '../protocol/steps.js';
import { digest } from '../storage/digest.js';
import { listFolder, makeFolder, removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { ActiveRun } from './active-run.js';
import { runGates } from './gates.js';
import { ownerOf, RunFolder } from './run-folder.js';
import type { Snapshot } from './snapshot.js';
import type { Evidence } from './step-folder.js';

const AREA = 'trials';

export interface TrialFailure extends Evidence {
  isEnvironment: boolean;
}

interface Setting {
  ended: RunFolder;
  snapshot: Snapshot;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal | undefined;
}

interface Verdict {
  failure?: TrialFailure;
  warnings: string[];
}

/** A plan has one trial at a time. Its folder stays until the next, for the sake of its logs. */
export class Trial {
  private steps = 0;

  private constructor(private readonly run: ActiveRun) {}

  /** Gates `commit` on a fresh checkout. `green` is the commit that the run succeeded with. */
  static async hold(
    { ended, snapshot, env, signal }: Setting,
    commit: string,
    green: string,
  ): Promise<Verdict> {
    const folder = new RunFolder(ended.home, digest(ended.plan.id), AREA);
    const unlock = await lock(folder);
    if (!unlock) throw new BadInput('This plan is being landed already.\nWait for that to end.');
    try {
      await wipe(folder);
      await removeFolder(folder.path);
      folder.fill(snapshot, env);
      folder.owner.write(ownerOf(ended));
      folder.opened.write(present(ended.opened.read(), ended.opened.path));
      const run = new ActiveRun(folder, pLimit(1));
      signal?.throwIfAborted();
      signal?.addEventListener('abort', () => void run.stop().catch(() => undefined));
      const verdict = await new Trial(run).judge(commit, green);
      signal?.throwIfAborted();
      return verdict;
    } finally {
      await wipe(folder).finally(unlock);
    }
  }

  /** Without repository gates, each Acceptance stands in, unless a later task of the run has outdated it. */
  private async judge(commit: string, green: string): Promise<Verdict> {
    const { gates, tasks } = this.run.snapshot;
    const warnings: string[] = [];
    if (gates.length > 0) {
      const all = gates.map((_, index): GateRef => ({ kind: 'repository', index }));
      return { failure: this.explain(await this.firstRed(commit, all)), warnings };
    }
    let isJudged = false;
    for (const [task, { id, acceptance }] of tasks.entries()) {
      for (const index of acceptance.keys()) {
        const gate: GateRef[] = [{ kind: 'acceptance', task, index }];
        const red = await this.firstRed(commit, gate);
        isJudged ||= !red;
        if (!red) continue;
        const isCode = (found: Red | undefined): boolean =>
          found?.gate.kind === 'acceptance' && found.diagnosis.class === 'code';
        const mayBeOutdated = task < tasks.length - 1 && isCode(red);
        if (!mayBeOutdated || !isCode(await this.firstRed(green, gate)))
          return { failure: this.explain(red), warnings };
        warnings.push(`The Acceptance of task ${id} is red, as it already was when the run ended.`);
      }
    }
    return { warnings: isJudged ? warnings : [...warnings, 'No gate has judged the merged tree.'] };
  }

  private async firstRed(commit: string, gates: GateRef[]): Promise<Red | undefined> {
    const { run } = this;
    const request = {
      run: run.folder.key,
      step: ++this.steps,
      task: null,
      worktree: 1,
      commit,
      gates,
      standings: [],
    };
    return (await run.perform(request.step, (step) => runGates(run, step, request))).reds[0];
  }

  private explain(red: Red | undefined): TrialFailure | undefined {
    const evidence =
      red && this.run.folder.step(red.evidence.step).evidence(red.evidence.part).read();
    return evidence && { ...evidence, isEnvironment: red.diagnosis.class === 'infra' };
  }
}

/** Clears up after commands that were killed in a trial. */
export async function sweepTrials(home: Home): Promise<void> {
  for (const key of listFolder(home.path(AREA)).filter((name) => !name.endsWith('.lock'))) {
    const folder = new RunFolder(home, key, AREA);
    const unlock = folder.env.read() && (await lock(folder));
    if (unlock) await wipe(folder).finally(unlock);
  }
}

async function lock(folder: RunFolder): Promise<(() => Promise<void>) | undefined> {
  makeFolder(folder.home.path(AREA));
  const retries = { retries: 12, factor: 1, minTimeout: 500 };
  try {
    return await lockfile.lock(folder.path, {
      realpath: false,
      stale: 5000,
      retries,
      onCompromised: () => undefined,
    });
  } catch (error) {
    if (hasCode(error, 'ELOCKED')) return undefined;
    throw error;
  }
}

/** Ends its processes, and removes its worktree and its copy of the environment. */
async function wipe(folder: RunFolder): Promise<void> {
  folder.env.remove();
  if (!folder.opened.read()) return;
  const run = new ActiveRun(folder, pLimit(1));
  await run.stop();
  await removeWorktrees(run.git.folder, (worktree) => worktree.startsWith(`${folder.worktrees}/`));
  await removeFolder(folder.worktrees);
}
