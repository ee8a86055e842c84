import {
  CancellationScope,
  condition,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { FINAL, REVIEW_FIX } from '../../protocol/extras.js';
import { throwIfCancelled, unless } from '../scopes.js';
import { taskAsks } from '../task-messages.js';
import { firstAttempt, type Services } from './attempts.js';
import { Attendant } from './attendant.js';
import { Baseline } from './baseline.js';
import type { Board } from './board.js';
import { HeadStart } from './head-start.js';
import { Judge } from './judge.js';
import { LandingQueue } from './landing-queue.js';
import { Roster, type Assignment } from './roster.js';
import { Slots } from './slots.js';
import { Steps, type Counters } from './steps.js';

/** The final check's first checkout. No task ever has it. */
const FRESH_WORKTREE = 0;

/** Tasks under way, per agent slot. Each has a worktree, so agents may run only so far ahead of the gates. */
const TASKS_PER_SLOT = 3;

/** A history of this many events is still quick to replay, and far below Temporal's limit. */
const MAX_HISTORY = 3000;

/** Starts each task when its turn has come. */
export class Dispatcher {
  readonly attendants = new Map<number, Attendant>();
  readonly roster: Roster;
  private readonly underWay = new Set<Promise<void>>();
  private readonly services: Services;
  private readonly baseline: Baseline;
  private warmUp: Promise<unknown> | undefined;

  constructor(
    private readonly board: Board,
    host: string,
    readonly counters: Counters,
  ) {
    const { parallel } = board.opening;
    // One more than the agents, for the baseline.
    const steps = new Steps(host, board.state.run, counters, parallel + 1);
    this.baseline = new Baseline(board.state, steps);
    const queue = new LandingQueue(board, steps, new Judge(board, steps, this.baseline));
    this.roster = new Roster(board.opening, board.state);
    this.services = {
      board,
      steps,
      queue,
      roster: this.roster,
      slots: new Slots(parallel, board.state),
      headStart: new HeadStart(),
    };
    setHandler(taskAsks, ({ task, attempt, rungs }) =>
      this.attendants.get(task)?.receive(attempt, rungs),
    );
  }

  /** Runs tasks until none can run, or until the history is long and none is under way. */
  runTasks(): Promise<void> {
    const isIdle = (): boolean =>
      this.isOnlyLeaving() && (this.board.ready.length === 0 || this.isHistoryLong());
    if (isIdle()) return Promise.resolve();
    return this.besideBaseline(async () => {
      while (!isIdle()) {
        for (let task; (task = this.nextTask()) !== undefined;) this.startOrRefuse(task);

        const release = this.roster.nextRelease();
        const hasNews = (): boolean =>
          this.nextTask() !== undefined || isIdle() || this.roster.nextRelease() !== release;
        await (release
          ? condition(hasNews, release - Date.now(), { summary: 'Usage limit' })
          : condition(hasNews));
      }
    });
  }

  /** Runs parts of the review, side by side. */
  runExtras(positions: number[]): Promise<void> {
    const run = async (): Promise<void> => {
      // A reviewer's second workflow has the id of its first.
      await this.untilGone();
      await throwIfCancelled();
      for (const position of positions) this.start(position, this.services.steps.takeWorktree());
      await this.untilDone();
    };
    return positions.includes(REVIEW_FIX) ? this.besideBaseline(run) : run();
  }

  async runFinalCheck(): Promise<void> {
    await this.warmUp;
    await condition(() => this.board.state.status !== 'paused');
    this.start(FINAL, FRESH_WORKTREE);
    await this.untilDone();
  }

  /** Waits until the workflows of all tasks have closed. */
  async untilGone(): Promise<void> {
    await Promise.all(this.underWay);
  }

  /** Nothing waits for the workflow of a task that has landed, but the end of this one. */
  private isOnlyLeaving(): boolean {
    return [...this.attendants.keys()].every((task) => this.board.record(task).state === 'landed');
  }

  private untilOnlyLeaving(): Promise<void> {
    return CancellationScope.nonCancellable(() => condition(() => this.isOnlyLeaving()));
  }

  private async untilDone(): Promise<void> {
    await this.untilOnlyLeaving();
    await throwIfCancelled();
  }

  /** Whatever lands needs the baseline, to know which gates can judge it. */
  private async besideBaseline(work: () => Promise<void>): Promise<void> {
    let isOver = false;
    await throwIfCancelled();
    const working = work();
    this.warmUp ??= this.prepareFinalCheck().catch(() => undefined);
    const baseline = unless(
      () => isOver,
      async () => {
        await this.services.headStart.over;
        await this.baseline.watch();
      },
    ).catch(ignoreCancellation);
    try {
      await working;
    } finally {
      isOver = true;
      await Promise.all([this.untilOnlyLeaving(), baseline]);
    }
  }

  /** Waits for what runs beside the tasks, before the history starts anew. */
  async rest(): Promise<void> {
    await Promise.all([this.warmUp, this.untilGone()]);
    await throwIfCancelled();
  }

  private isHistoryLong(): boolean {
    return workflowInfo().historyLength > MAX_HISTORY;
  }

  private nextTask(): number | undefined {
    const { graph, parallel } = this.board.opening;
    if (!this.services.slots.hasSpare || this.isHistoryLong()) return undefined;
    const running = [...this.attendants.keys()].filter(
      (task) => this.board.record(task).state === 'running',
    );
    if (running.length >= parallel * TASKS_PER_SLOT) return undefined;
    const busyFiles = new Set(running.flatMap((task) => graph.files[task] ?? []));
    return this.board.ready.find(
      (task) =>
        !this.attendants.has(task) &&
        !graph.files[task]?.some((file) => busyFiles.has(file)) &&
        !('until' in this.agentFor(task)),
    );
  }

  private agentFor(task: number): Assignment | Record<never, never> {
    const { turn } = firstAttempt(task, this.board.record(task).work);
    return turn ? this.roster.assign(task, false) : {};
  }

  private startOrRefuse(task: number): void {
    const assignment = this.agentFor(task);
    if ('refusal' in assignment)
      this.board.update(task, { state: 'quarantined', reason: assignment.refusal });
    else this.start(task, this.services.steps.takeWorktree());
  }

  private start(task: number, worktree: number): void {
    const attendant = new Attendant(this.services, task, worktree);
    this.attendants.set(task, attendant);
    const attending = attendant.attend().finally(() => {
      this.attendants.delete(task);
      this.underWay.delete(attending);
    });
    this.underWay.add(attending);
  }

  /** Checks out and sets up the final check's worktree while the tasks run. If that fails, the check does it again. */
  private async prepareFinalCheck(): Promise<void> {
    const { state } = this.board;
    if (state.gates.length === 0) return;
    await this.services.headStart.over;
    await throwIfCancelled();
    const request = {
      task: FINAL,
      worktree: FRESH_WORKTREE,
      commit: state.head,
      gates: [],
      standings: [],
    };
    await this.services.steps.perform('Final check: set up', (host, step) =>
      host.runGates({ ...request, ...step }),
    );
  }
}

function ignoreCancellation(error: unknown): void {
  if (!isCancellation(error)) throw error;
}
