import fs from 'node:fs';
import path from 'node:path';
import type { CliName } from '../agents/names.js';
import { BadInput, present } from '../errors.js';
import type { Alert, Health } from '../jobs/alerts.js';
import type { JobFile } from '../jobs/job-file.js';
import { logOf } from '../processes/detached.js';
import type { FiringEnd, FiringStart } from '../protocol/job.js';
import { digest } from '../storage/digest.js';
import { JsonFile, listFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { idWords } from '../text.js';

/** A job as it was when it was added, with its defaults filled in and its paths made absolute. */
export interface Job extends Omit<JobFile, 'name'> {
  name: string;
  timezone: string;
  topic: string;
  cwd: string;
  timeout: number;
  /** The Markdown file, and a hash of it. */
  file: string;
  fingerprint: string;
  /** PATH, and who the user is to git. */
  recordedEnv: NodeJS.ProcessEnv;
  scheduleId: string;
  /** What its file says, while `enabled` also follows pausing and resuming. */
  isEnabledInFile: boolean;
  /** For an imported job, a hash of the file that the import wrote. */
  imported?: string;
  /** When it was last added, paused or resumed. No window before then is caught up. */
  changedAt: number;
}

export interface Opened extends FiringStart {
  startedAt: number;
}

export interface Closed extends FiringEnd {
  endedAt: number;
  /** The job's, after this firing. */
  health?: Health;
  alert?: Alert;
}

/** One job's files: its definition, and its latest firings. */
export class JobFolder {
  readonly path: string;
  readonly job: JsonFile<Job>;
  /** What its Schedule was last made for. */
  readonly scheduled: JsonFile<{ host: string; exactUntil: number; changedAt: number }>;
  readonly health: JsonFile<Health>;
  /** The last firing that was let in. Only that one can be under way. */
  readonly latest: JsonFile<{ runId: string; startedAt: number }>;

  constructor(
    readonly home: Home,
    readonly name: string,
  ) {
    this.path = home.path('jobs', `${idWords(name, 60) || 'job'}-${digest(name, 6)}`);
    this.job = new JsonFile(path.join(this.path, 'job.json'));
    this.scheduled = new JsonFile(path.join(this.path, 'scheduled.json'));
    this.health = new JsonFile(path.join(this.path, 'health.json'));
    this.latest = new JsonFile(path.join(this.path, 'latest.json'));
  }

  /** With those that have been removed, but still have a firing under way. */
  static all(home: Home): JobFolder[] {
    return listFolder(home.path('jobs'))
      .flatMap((entry) => new JsonFile<string>(home.path('jobs', entry, 'name.json')).read() ?? [])
      .sort()
      .map((name) => new JobFolder(home, name));
  }

  save(job: Job): void {
    this.job.write(job);
    // The name comes last: a sweep deletes a folder that has a name and no job.
    new JsonFile<string>(path.join(this.path, 'name.json')).write(this.name);
  }

  firing(runId: string): FiringFolder {
    if (!/^[\w-]{1,64}$/.test(runId)) throw new BadInput('This is not the id of a firing.');
    return new FiringFolder(this, runId);
  }

  /** Newest first. */
  firings(): FiringFolder[] {
    return listFolder(path.join(this.path, 'firings'))
      .map((runId) => new FiringFolder(this, runId))
      .map((firing) => ({ firing, at: firing.opened.read()?.startedAt ?? 0 }))
      .filter(({ at }) => at > 0)
      .sort((a, b) => b.at - a.at)
      .map(({ firing }) => firing);
  }
}

export class FiringFolder {
  readonly path: string;
  readonly opened: JsonFile<Opened>;
  readonly closed: JsonFile<Closed>;

  constructor(
    readonly owner: JobFolder,
    readonly runId: string,
  ) {
    this.path = path.join(owner.path, 'firings', runId);
    this.opened = this.file('opened');
    this.closed = this.file('closed');
  }

  file<T>(name: string): JsonFile<T> {
    return new JsonFile(path.join(this.path, `${name}.json`));
  }

  /** The job as it was when the firing began. */
  get job(): Job {
    return present(this.file<Job>('job').read(), "the firing's job");
  }

  /** The environment entry that its processes carry. */
  get mark(): { name: string; value: string } {
    return { name: `KEPT_FIRING_${digest(this.owner.path)}`, value: `${this.runId}/` };
  }

  part(name: 'gate' | 'work'): string {
    return path.join(this.path, name);
  }

  logs(): { kind: string; log: string; cli?: CliName }[] {
    return (['gate', 'work'] as const)
      .map((kind) => ({
        kind,
        log: logOf(this.part(kind)),
        cli: kind === 'work' ? this.file<CliName>('cli').read() : undefined,
      }))
      .filter(({ log }) => fs.existsSync(log));
  }
}
