import { setMaxListeners } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pLimit, { type LimitFunction } from 'p-limit';
import { BadInput, messageOf } from '../errors.js';
import { requireRepository, type Repository } from '../git/repository.js';
import { spawner } from '../processes/spawner.js';
import { applyProgress, type RunState } from '../protocol/run-state.js';
import type { Opening, Owner, RunRequest } from '../protocol/steps.js';
import { digest } from '../storage/digest.js';
import { removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { ActiveRun } from './active-run.js';
import type { Announcer } from './announcer.js';
import { closeRun } from './close.js';
import { fateOf, queryProgress, untilClosed, type Fate } from './fate.js';
import { pruneRuns } from './housekeeping.js';
import { openRecord, prepareWorktrees } from './open.js';
import { planPathIn } from './plan-folder.js';
import { RunFolder, type Ended } from './run-folder.js';
import { takeSnapshot } from './snapshot.js';
import { takeOver } from './take-over.js';
import { sweepTrials } from './trial.js';
import { trustedEnvironment } from './trust.js';

export class AlreadyOpen extends Error {
  override name = 'AlreadyOpen';
}

/** The runs of one machine: opens them, and sees to it that each one that ends is closed. */
export class RunHost {
  private readonly runs = new Map<string, ActiveRun>();
  /** Each signal says that the run's workflow has ended, and its reason is the run's `Fate`. */
  private readonly watched = new Map<string, AbortSignal>();
  private readonly locks = new Map<string, LimitFunction>();

  constructor(
    private readonly home: Home,
    private readonly client: Client,
    readonly announcer: Announcer,
    private readonly warn: (message: string) => void,
  ) {}

  active(key: string): ActiveRun {
    let run = this.runs.get(key);
    if (!run) {
      const folder = new RunFolder(this.home, key);
      run = new ActiveRun(folder, this.lock(folder.snapshot.repository.gitDir));
      this.runs.set(key, run);
    }
    return run;
  }

  mayRun(request: RunRequest): Promise<boolean> {
    return this.trusted(request).then(
      () => true,
      () => false,
    );
  }

  async open(request: RunRequest, owner: Owner): Promise<Opening> {
    const folder = new RunFolder(this.home, request.snapshot ?? digest(owner.firstRunId));
    if (!request.snapshot && !folder.exists()) await this.snapshotIfTrusted(folder, request);
    if (!folder.exists())
      throw new BadInput(`This machine has no snapshot ${folder.key}. Start the run without one.`);

    return this.lock(folder.plan.id)(async () => {
      if ((folder.owner.read() ?? owner).firstRunId !== owner.firstRunId) {
        throw new BadInput(
          `The snapshot ${folder.key} belongs to another run. Start the run without one.`,
        );
      }
      folder.owner.write(owner);
      this.watch(folder);
      const isNew = !folder.opened.read();
      const { opening } = await folder.opened.once(async () => {
        await this.closePrevious(folder);
        return openRecord(folder);
      });
      folder.plan.latest.write({ run: folder.key });
      if (isNew) prepareWorktrees(this.active(folder.key));
      return opening;
    });
  }

  close(state: RunState): Promise<Ended> {
    const run = this.active(state.run);
    return this.lock(run.folder.plan.id)(() => closeRun(run, state));
  }

  /** Waits for `ms`, unless the run's workflow ends first. Gives its fate if it was being watched. */
  fateWithin(key: string, ms: number): Promise<Fate | undefined> {
    const signal = this.watched.get(key);
    return sleep<Fate | undefined>(ms, signal && { kind: 'open' }, { signal }).catch(
      () => signal?.reason as Fate,
    );
  }

  /** Picks up the runs that an earlier worker knew. */
  async resume(): Promise<void> {
    const folders = RunFolder.unsettled(this.home);
    await Promise.allSettled(
      folders.map((folder) => takeOver(this.client, folder.owner.read()?.workflowId ?? '')),
    );
    for (const folder of folders) this.watch(folder);
  }

  async sweep(): Promise<void> {
    const results = await Promise.allSettled(
      RunFolder.unsettled(this.home).map((folder) => this.settle(folder)),
    );
    await pruneRuns(this.home);
    await sweepTrials(this.home);
    for (const result of results)
      if (result.status === 'rejected') this.warn(messageOf(result.reason));
  }

  private lock(name: string): LimitFunction {
    const lock = this.locks.get(name) ?? pLimit(1);
    this.locks.set(name, lock);
    return lock;
  }

  private async trusted({
    plan,
    repository: within,
  }: RunRequest): Promise<{ repository: Repository; env: NodeJS.ProcessEnv }> {
    if (!path.isAbsolute(plan))
      throw new BadInput(`"plan" has to be an absolute path, and ${plan} is not.`);
    const repository = await requireRepository(within ?? path.dirname(plan), process.env);
    const env = await trustedEnvironment(this.home, repository, planPathIn(repository, plan));
    return { repository, env };
  }

  private async snapshotIfTrusted(folder: RunFolder, request: RunRequest): Promise<void> {
    const { plan } = request;
    const { repository, env } = await this.trusted(request);
    folder.fill(
      await takeSnapshot({
        home: this.home,
        file: plan,
        shownAs: plan,
        repository,
        env,
        allowsNoGates: false,
        flags: {},
      }),
      env,
    );
  }

  private async closePrevious({ plan, key }: RunFolder): Promise<void> {
    const latest = plan.latest.read()?.run;
    const previous = latest && latest !== key ? new RunFolder(this.home, latest) : undefined;
    if (previous && !(await this.settleNow(previous))) {
      throw new AlreadyOpen(
        `The plan already has an open run, ${previous.owner.read()?.workflowId}.`,
      );
    }
  }

  /** A terminated workflow runs no code, so the worker closes its run. Meanwhile the machine stays awake. */
  private watch(folder: RunFolder): void {
    if (this.watched.has(folder.key)) return;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    this.watched.set(folder.key, ending.signal);
    this.stayAwakeIfWatching();
    const untilSettled = async (): Promise<void> => {
      for (let owner; (owner = folder.owner.read()); await sleep(1000)) {
        await untilClosed(this.client, owner);
        // Without an answer, the server is down for now.
        const fate = await fateOf(this.client, owner).catch(() => undefined);
        if (!fate || fate.kind === 'open') continue;
        ending.abort(fate);
        if (await this.settle(folder)) return;
      }
    };
    untilSettled()
      .catch((error: unknown) =>
        this.warn(`Could not close run ${folder.key}: ${messageOf(error)}`),
      )
      .finally(() => {
        this.watched.delete(folder.key);
        this.stayAwakeIfWatching();
      });
  }

  private stayAwakeIfWatching(): void {
    spawner.stayAwake(this.watched.size > 0).catch(() => undefined);
  }

  settle(folder: RunFolder): Promise<boolean> {
    return this.lock(folder.plan.id)(() => this.settleNow(folder));
  }

  /** Makes a run's folder and report agree with how its workflow ended. Gives `false` if it is still open. */
  private async settleNow(folder: RunFolder): Promise<boolean> {
    const owner = folder.owner.read();
    if (!owner || folder.settled.read()) return true;
    const fate = await fateOf(this.client, owner);
    if (fate.kind === 'open') return false;
    const opened = folder.opened.read();
    if (!opened) {
      await removeFolder(folder.path);
      return true;
    }

    let ended = folder.ended.read();
    const status = fate.kind === 'ended' ? fate.state : (ended?.state.status ?? 'terminated');
    // Work that could not be saved is tried again, until a newer run has moved the plan on.
    const { isLatest } = folder;
    if (ended?.state.status !== status || (ended.unsaved.length > 0 && isLatest)) {
      const replayed =
        !ended && fate.kind === 'ended'
          ? await this.replay(owner.workflowId, fate.runId)
          : undefined;
      const state = ended?.state ?? replayed ?? opened.opening.state;
      const endedAt = fate.kind === 'ended' ? fate.at : Date.now();
      ended = await closeRun(this.active(folder.key), { ...state, status, endedAt });
    }
    await this.announcer.ofEnd(folder, ended);
    if (ended.unsaved.length === 0 || !isLatest) folder.settled.write(true);
    this.runs.delete(folder.key);
    return true;
  }

  /** The state at the end of a history. If that cannot be replayed, git still says what has landed. */
  private async replay(workflowId: string, runId: string): Promise<RunState | undefined> {
    const handle = this.client.workflow.getHandle(workflowId, runId);
    const progress = await queryProgress(this.client, handle, 0, 20_000).catch(() => null);
    return progress ? applyProgress(undefined, progress) : undefined;
  }
}
