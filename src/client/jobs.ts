import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { WorkflowFailedError, type ScheduleDescription } from '@temporalio/client';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { causeOf } from '../cluster/failures.js';
import { readWhen } from '../commitments/when.js';
import { rebootWarning } from '../embedded/autostart.js';
import { BadInput, messageOf, NotFound } from '../errors.js';
import { builtIns } from '../firings/built-in.js';
import { defineJob } from '../firings/define.js';
import { JobFolder, type Job } from '../firings/job-folder.js';
import {
  firingTimes,
  removeSchedule,
  scheduleJob,
  startFiring,
  unlessUnscheduled,
} from '../firings/schedules.js';
import { readCrontab, toJobFile, type SkippedLine } from '../jobs/crontab.js';
import { readUserSettings } from '../settings/user.js';
import { systemTimeZone } from '../settings/values.js';
import { digest } from '../storage/digest.js';
import { makeFolder } from '../storage/files.js';
import { readUserFile } from '../storage/user-file.js';
import { oneLine } from '../text.js';
import {
  viewOfBuiltIn,
  viewOfFiring,
  viewOfJob,
  type FiringView,
  type JobView,
} from './job-view.js';
import type { Session } from './session.js';

const MAX_JOBS = 1000;
const WEEK_MS = 7 * 86_400_000;

export interface JobDetails extends JobView {
  /** The instants in the range that was asked for, by default the next week, at which its Schedule fires. */
  times: string[];
  /** Newest first. */
  firings: FiringView[];
}

export interface Imported {
  jobs: JobView[];
  /** The lines that were not carried over. */
  skipped: SkippedLine[];
  warnings: string[];
}

/** Work on a schedule. Each job is a Temporal Schedule, and a folder on this machine. */
export class Jobs {
  constructor(private readonly session: Session) {}

  /** Adding a job of the same name again replaces it. */
  async add(file: string): Promise<JobView> {
    const absolute = this.session.resolve(file);
    const source = readUserFile(absolute, 1);
    if (source === undefined)
      throw new BadInput(
        `${file}: There is no such file.\nGive the path of a job's Markdown file.`,
      );
    const { job, warnings } = await defineJob(
      this.session.home,
      absolute,
      source,
      this.session.env,
    );
    this.requireRoomFor([job]);
    return { ...(await this.put(job)), warnings: [...warnings, ...this.rebootWarnings([job])] };
  }

  /** New jobs start paused unless `enable` is set, and those that were imported before stay as they are. */
  async importCrontab(crontab: string, { enable = false } = {}): Promise<Imported> {
    const { home, env } = this.session;
    const { entries, skipped } = readCrontab(crontab, systemTimeZone());
    this.requireRoomFor(entries);
    const defined: { job: Job; source: string }[] = [];
    const warnings: string[] = [];
    for (const { line, name, frontMatter } of entries) {
      const [file, source] = [home.path('imported', `${name}.md`), toJobFile(frontMatter)];
      const known = new JobFolder(home, name).job.read();
      if (
        known &&
        digest(readUserFile(known.file, 1) ?? '') !== known.imported &&
        fs.existsSync(known.file)
      ) {
        warnings.push(
          `Line ${line} is the job ${name}, which you have edited since. It is left as it is.`,
        );
        continue;
      }
      try {
        const { job } = await defineJob(home, file, source, env);
        defined.push({
          source,
          job: { ...job, enabled: enable || (known?.enabled ?? false), imported: job.fingerprint },
        });
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        skipped.push({ line, text: String(frontMatter['run']), reason: oneLine(messageOf(error)) });
      }
    }

    if (defined.length > 0) await this.session.connect();
    const jobs = await pLimit(4).map(defined, ({ job, source }) => {
      makeFolder(path.dirname(job.file));
      writeFileAtomic.sync(job.file, source, { mode: 0o600 });
      return this.put(job, enable);
    });
    return {
      jobs,
      skipped: skipped.sort((a, b) => a.line - b.line),
      warnings: [...warnings, ...this.rebootWarnings(jobs)],
    };
  }

  /** A firing that is under way runs to its end. */
  async remove(name: string): Promise<{ name: string }> {
    const { folder, job } = this.find(name);
    // Switched off first, so that starting the service does not catch it up.
    folder.job.write({ ...job, enabled: false, changedAt: Date.now() });
    await this.session.insist(({ client }) => removeSchedule(client, job.scheduleId));
    for (const file of [folder.job, folder.scheduled, folder.health]) file.remove();
    return { name: job.name };
  }

  async pause(name: string): Promise<JobView> {
    return this.put({ ...this.find(name).job, enabled: false, changedAt: Date.now() });
  }

  /** The windows that passed while it was paused are not caught up. */
  async resume(name: string): Promise<JobView> {
    const view = await this.put(
      { ...this.find(name).job, enabled: true, changedAt: Date.now() },
      true,
    );
    return { ...view, warnings: [...view.warnings, ...this.rebootWarnings([view])] };
  }

  async list({ all = false } = {}): Promise<JobView[]> {
    const { home } = this.session;
    const { host } = await this.session.connect();
    const own = await pLimit(8).map(JobFolder.all(home), async (folder) => {
      const job = folder.job.read();
      return job ? [viewOfJob(folder, job, await this.describe(job.scheduleId))] : [];
    });
    const others = (all ? builtIns(host, readUserSettings(home)) : []).map(async (one) =>
      viewOfBuiltIn(one, await this.describe(one.scheduleId)),
    );
    return [...own, ...(await Promise.all(others))].flat();
  }

  async show(name: string, range: { from?: string; to?: string } = {}): Promise<JobDetails> {
    const { folder, job } = this.find(name);
    const instantOf = (when: string): number =>
      readWhen(when.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00'), Date.now(), job.timezone);
    const from = range.from ? instantOf(range.from) : Date.now();
    const to = range.to ? instantOf(range.to) : from + WEEK_MS;
    if (to < from) throw new BadInput('The range ends before it starts.\nSwap --from and --to.');

    const known = await this.describe(job.scheduleId);
    const times = known
      ? await this.session.insist(({ client }) => firingTimes(client, job.scheduleId, from, to))
      : [];
    return { ...viewOfJob(folder, job, known), times, firings: this.firings(name) };
  }

  /** Its latest firings, newest first. This needs no service. */
  firings(name: string): FiringView[] {
    return this.find(name).folder.firings().flatMap(viewOfFiring);
  }

  /** Fires it now, even if it is paused, and waits for the outcome. Aborting `signal` ends the firing. */
  async run(name: string, { signal }: { signal?: AbortSignal } = {}): Promise<FiringView> {
    const { folder, job } = this.find(name);
    await this.session.findWorker();
    const workflowId = `${job.scheduleId}-by-hand-${randomUUID().slice(0, 8)}`;
    const { runId } = await this.session.insist(async ({ client, host }) => {
      await startFiring(client, job, workflowId, { host, name: job.name });
      return client.workflow.getHandle(workflowId).describe();
    });
    const cancel = (): void =>
      void this.session
        .insist(({ client }) => client.workflow.getHandle(workflowId).cancel())
        .catch(() => undefined);
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);

    const failure = await this.session.insist(({ client }) =>
      client.workflow
        .getHandle(workflowId)
        .result()
        .then(
          () => null,
          (error: unknown) => {
            if (!(error instanceof WorkflowFailedError)) throw error;
            return causeOf(error);
          },
        ),
    );
    const [view] = viewOfFiring(folder.firing(runId));
    if (!view) throw new Error(`The job could not fire. ${failure}`);
    return view.outcome === 'running'
      ? { ...view, outcome: 'failed', reason: 'It was stopped.' }
      : view;
  }

  /** The job is stored before the service starts, so that no window of the old one is caught up. */
  private async put(job: Job, resumes = false): Promise<JobView> {
    const folder = new JobFolder(this.session.home, job.name);
    // A job that kept has as enabled may have been paused with Temporal's own tools.
    const paused = job.enabled && folder.job.read()?.enabled && !resumes ? undefined : !job.enabled;
    folder.save(job);
    await this.session.insist(({ client, host }) => scheduleJob(client, folder, job, host, paused));
    return viewOfJob(folder, job, await this.describe(job.scheduleId));
  }

  private describe(scheduleId: string): Promise<ScheduleDescription | undefined> {
    return this.session.insist(({ client }) =>
      unlessUnscheduled(client.schedule.getHandle(scheduleId).describe()),
    );
  }

  private find(name: string): { folder: JobFolder; job: Job } {
    for (const spelling of [name, path.basename(name, '.md')]) {
      const folder = new JobFolder(this.session.home, spelling.normalize());
      const job = folder.job.read();
      if (job) return { folder, job };
    }
    throw new NotFound(
      `There is no job ${oneLine(name).slice(0, 100)} of yours.\nList them with: kept job list`,
    );
  }

  private requireRoomFor(jobs: { name: string }[]): void {
    const names = new Set([...JobFolder.all(this.session.home), ...jobs].map(({ name }) => name));
    if (names.size > MAX_JOBS)
      throw new BadInput(
        `That makes ${names.size} jobs; the limit is ${MAX_JOBS}.\nRemove some first.`,
      );
  }

  private rebootWarnings(jobs: { enabled: boolean }[]): string[] {
    return jobs.some(({ enabled }) => enabled)
      ? [rebootWarning(this.session.home) ?? []].flat()
      : [];
  }
}
