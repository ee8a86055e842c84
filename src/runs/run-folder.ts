import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Finding } from '../agents/verdict.js';
import { extraAt, REVIEWERS } from '../protocol/extras.js';
import { withoutKeptSecrets } from '../settings/secrets.js';
import { BadInput, present } from '../errors.js';
import type { BranchState } from '../git/plan-refs.js';
import type { Edition } from '../git/trailers.js';
import { worktreeEnvironment } from '../processes/environment.js';
import type { RunState } from '../protocol/run-state.js';
import type { Opening, Owner } from '../protocol/steps.js';
import { JsonFile, listFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { PlanFolder } from './plan-folder.js';
import type { Scope } from './scope.js';
import type { Snapshot } from './snapshot.js';
import { StepFolder } from './step-folder.js';

const KEY = /^[0-9a-f]{12}$/;

/** What git held when the run opened. */
export interface Opened {
  opening: Opening;
  refsName: string;
  edition: Edition;
  /** For each task, the name under which its work is kept. */
  workKeys: string[];
  warnings: string[];
}

export interface Ended {
  state: RunState;
  branch: BranchState;
  /** The refs of work that has not landed, by task position. */
  workRefs: Record<number, string>;
  report: string;
  /** What agents were not allowed to do, by task position. */
  denied: Record<number, string[]>;
  /** Of the tasks that have landed, by position. */
  scopes: Record<number, Scope>;
  /** Worktrees that are still there because their work could not be saved. */
  unsaved: string[];
  warnings: string[];
}

/** One run's files. Workflows know it only by its key. */
export class RunFolder {
  readonly path: string;
  readonly env: JsonFile<NodeJS.ProcessEnv>;
  readonly owner: JsonFile<Owner>;
  readonly opened: JsonFile<Opened>;
  /** The stop mark: once it exists, no process of this run starts. */
  readonly stopped: JsonFile<true>;
  readonly ended: JsonFile<Ended>;
  /** Exists once the workflow is known to have closed as `ended` says. */
  readonly settled: JsonFile<true>;
  private readonly snapshotFile: JsonFile<Snapshot>;
  private loaded: Snapshot | undefined;
  private planFolder: PlanFolder | undefined;

  constructor(
    readonly home: Home,
    readonly key: string,
    area = 'runs',
  ) {
    if (!KEY.test(key)) throw new BadInput(`"${key}" does not name a run's snapshot.`);
    this.path = home.path(area, key);
    const file = <T>(name: string): JsonFile<T> =>
      new JsonFile(path.join(this.path, `${name}.json`));
    this.snapshotFile = file('snapshot');
    this.env = file('env');
    this.owner = file('owner');
    this.opened = file('opened');
    this.stopped = file('stopped');
    this.ended = file('ended');
    this.settled = file('settled');
  }

  static fresh(home: Home): RunFolder {
    return new RunFolder(home, randomBytes(6).toString('hex'));
  }

  static all(home: Home): RunFolder[] {
    return listFolder(home.path('runs')).flatMap((key) =>
      KEY.test(key) ? new RunFolder(home, key) : [],
    );
  }

  /** Each plan's newest run. */
  static latest(home: Home): RunFolder[] {
    return PlanFolder.latestRuns(home).map((key) => new RunFolder(home, key));
  }

  /** The runs that have not written their ending. */
  static open(home: Home): RunFolder[] {
    return RunFolder.all(home).filter(
      (run) => fs.existsSync(run.opened.path) && !fs.existsSync(run.ended.path),
    );
  }

  /** The runs whose workflows may still need a worker. */
  static unsettled(home: Home): RunFolder[] {
    return RunFolder.all(home).filter((run) => !run.settled.read() && run.owner.read());
  }

  fill(snapshot: Snapshot, env: NodeJS.ProcessEnv): void {
    this.env.write(withoutKeptSecrets(this.home, worktreeEnvironment(env)));
    this.snapshotFile.write(snapshot);
    this.loaded = snapshot;
  }

  exists(): boolean {
    return fs.existsSync(this.snapshotFile.path);
  }

  get snapshot(): Snapshot {
    return (this.loaded ??= present(this.snapshotFile.read(), this.snapshotFile.path));
  }

  get plan(): PlanFolder {
    const { repository, planPath } = this.snapshot;
    return (this.planFolder ??= new PlanFolder(this.home, repository, planPath));
  }

  get isLatest(): boolean {
    return this.plan.latest.read()?.run === this.key;
  }

  get report(): string {
    const { repository, settings } = this.snapshot;
    const { report } = this.plan;
    return settings.reports
      ? path.resolve(repository.root, settings.reports, path.basename(report))
      : report;
  }

  get guard(): string {
    return path.join(this.path, 'guard');
  }

  /** The id and title of one of the plan's tasks, or of the work that follows them. */
  labelOf(position: number): { id: string; title: string } {
    return present(this.snapshot.tasks[position] ?? extraAt(position), `task ${position}`);
  }

  findingsOf(reviewer: number): JsonFile<Finding[]> {
    return new JsonFile(path.join(this.path, `${this.labelOf(reviewer).id}.json`));
  }

  /** Those of each reviewer's latest verdict, the blocking ones first. */
  findings(): Finding[] {
    const all = REVIEWERS.flatMap((reviewer) => this.findingsOf(reviewer).read() ?? []);
    return all.sort((a, b) => a.severity.localeCompare(b.severity));
  }

  get worktrees(): string {
    return path.join(this.path, 'worktrees');
  }

  step(number: number): StepFolder {
    return new StepFolder(path.join(this.path, 'steps', nameOf(number)), number);
  }

  steps(): StepFolder[] {
    const numbers = listFolder(path.join(this.path, 'steps')).map(Number);
    return numbers
      .filter(Number.isInteger)
      .sort((a, b) => a - b)
      .map((number) => this.step(number));
  }
}

export function ownerOf(folder: RunFolder): Owner {
  return present(folder.owner.read(), folder.owner.path);
}

/** Numbers arrive through Temporal, where anyone on the machine could have written anything. */
export function nameOf(number: number): string {
  if (!Number.isSafeInteger(number) || number < 0)
    throw new Error(`${JSON.stringify(number)} is not a number.`);
  return String(number);
}

/** Open runs listen on the queue of the name that they began with, so a new name waits for them. */
export function hostWhileOpen(home: Home, last: string | undefined, wanted: string): string {
  return last && last !== wanted && RunFolder.unsettled(home).length > 0 ? last : wanted;
}
