import type { LimitFunction } from 'p-limit';
import { present } from '../errors.js';
import { inEdition } from '../git/edition.js';
import { Git } from '../git/git.js';
import type { TaskCommit } from '../git/landed.js';
import { wordMessage } from '../git/message.js';
import { PlanRefs } from '../git/plan-refs.js';
import { commitMessage, NO_TEXT } from '../git/trailers.js';
import { WorkRefs } from '../git/work-refs.js';
import { Meter } from '../oversight/meter.js';
import { endFamily } from '../processes/end.js';
import { stepMark } from '../processes/marks.js';
import { extraAt } from '../protocol/extras.js';
import { Drafts } from './drafts.js';
import { IdleMoves } from './idle-moves.js';
import type { Opened, RunFolder } from './run-folder.js';
import { signerOf, type Snapshot, type SnapshotTask } from './snapshot.js';
import type { StepFolder } from './step-folder.js';

/** A step in progress. */
export interface Step {
  folder: StepFolder;
  abort: AbortSignal;
  /** Is called once the step's result is stored, so that no repeat of the step can see what it does. */
  afterwards?: () => void;
}

export function markOf(folder: RunFolder): string {
  return stepMark(folder.plan.path);
}

/** A run that has opened, as the worker on its machine sees it. */
export class ActiveRun {
  readonly snapshot: Snapshot;
  readonly opened: Opened;
  /** Runs in the repository's git folder, so never touches the user's checkout. */
  readonly git: Git;
  readonly refs: PlanRefs;
  readonly workRefs: WorkRefs;
  readonly meter: Meter;
  readonly mark: string;
  /** The URLs of submodules that could not be fetched. */
  readonly unreachable = new Set<string>();
  readonly idleMoves = new IdleMoves();
  readonly drafts = new Drafts();
  private readonly inFlight = new Map<
    number,
    { result: Promise<unknown>; controller: AbortController }
  >();

  /** `inTurn` serialises changes to the list of worktrees. */
  constructor(
    readonly folder: RunFolder,
    readonly inTurn: LimitFunction,
  ) {
    this.snapshot = folder.snapshot;
    this.opened = present(folder.opened.read(), folder.opened.path);
    this.git = new Git(this.snapshot.repository.gitDir, this.snapshot.gitEnv);
    this.refs = new PlanRefs(
      this.git,
      this.opened.refsName,
      this.snapshot.planPath,
      signerOf(this.snapshot),
    );
    this.workRefs = new WorkRefs(this.git, this.refs);
    this.mark = markOf(folder);
    this.meter = new Meter(folder.home);
  }

  /** `undefined` for the work that follows the plan's own tasks. */
  task(position: number): SnapshotTask | undefined {
    return position < 0 ? undefined : present(this.snapshot.tasks[position], `task ${position}`);
  }

  workKey(position: number): string {
    return this.opened.workKeys[position] ?? this.folder.labelOf(position).id;
  }

  /** The plan's commits, newest first. */
  async landed(): Promise<TaskCommit[]> {
    return inEdition(await this.refs.landed(), this.opened.edition);
  }

  /** A commit that may land, and so is signed if the user signs. */
  commitToLand(tree: string, parents: string[], message: string): Promise<string> {
    const signer = signerOf(this.snapshot);
    return (signer ?? this.git).commit(tree, parents, message, signer !== undefined);
  }

  commitMessage(position: number, conflicts: string[] = []): string {
    const { planPath, title } = this.snapshot;
    const { edition } = this.opened;
    const extra = extraAt(position);
    if (extra) {
      const words = wordMessage(extra.subject, [`Follows the tasks of "${title}".`]);
      return commitMessage(
        words,
        planPath,
        { id: extra.id, title: extra.subject, fingerprint: NO_TEXT, edition },
        conflicts,
      );
    }
    const task = present(this.task(position), 'the task');
    const words = wordMessage(task.subject ?? task.title, [
      task.summary,
      `Task ${task.id} of "${title}".`,
    ]);
    return commitMessage(words, planPath, { ...task, edition }, conflicts);
  }

  /** Does a step once, however often it is asked for: a repeat joins the work or reads its result. */
  perform<T>(number: number, work: (step: Step) => Promise<T>): Promise<T> {
    const running = this.inFlight.get(number);
    if (running) return running.result as Promise<T>;

    const folder = this.folder.step(number);
    const controller = new AbortController();
    if (this.folder.stopped.read() || folder.stopped.read()) controller.abort();
    const step: Step = { folder, abort: controller.signal };
    const result = folder
      .file<T>('result')
      .once(() => {
        controller.signal.throwIfAborted();
        return work(step);
      })
      .then((value) => {
        step.afterwards?.();
        return value;
      })
      .finally(() => this.inFlight.delete(number));
    this.inFlight.set(number, { result, controller });
    return result;
  }

  /** Ends one step, or all of them, and every process that they started. */
  async stop(number?: number): Promise<void> {
    const stopMark = number === undefined ? this.folder.stopped : this.folder.step(number).stopped;
    try {
      stopMark.write(true);
    } finally {
      // On a full disk the mark cannot be written, and the processes have to end all the same.
      const steps = [...this.inFlight].flatMap(([key, step]) =>
        number === undefined || key === number ? step : [],
      );
      for (const { controller } of steps) controller.abort();
      await Promise.allSettled(steps.map((step) => step.result));
      if (number === undefined) await this.idleMoves.finish();
      await endFamily(
        `${this.mark}=${this.folder.key}/${number === undefined ? '' : `${number}/`}`,
      );
    }
  }
}
