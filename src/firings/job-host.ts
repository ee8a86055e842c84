import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { BadInput, messageOf, present } from '../errors.js';
import { afterFiring, HEALTHY } from '../jobs/alerts.js';
import { endFamily } from '../processes/end.js';
import type { FiringEnd, FiringOrders, FiringRef, FiringStart } from '../protocol/job.js';
import { fateOf, untilClosed } from '../runs/fate.js';
import { takeOver } from '../runs/take-over.js';
import { removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import type { Outbox } from '../topics/outbox.js';
import { JobFolder, type FiringFolder, type Job } from './job-folder.js';
import { catchUpAfter, whyNotNow } from './windows.js';
import { wordAlert, wordOverrun } from './wording.js';

const FIRINGS_KEPT = 100;

/** The firings of one machine's jobs: lets them in one at a time, and sees to it that each gets its record. */
export class JobHost {
  private readonly inTurn = pLimit(1);
  private readonly steps = new Map<string, Promise<unknown>>();
  private readonly watched = new Map<string, AbortController>();

  constructor(
    private readonly home: Home,
    private readonly client: Client,
    private readonly host: string,
    private readonly outbox: Outbox,
    private readonly warn: (message: string) => void,
  ) {}

  async open(start: FiringStart): Promise<FiringOrders | FiringEnd> {
    const firing = this.firingOf(start);
    const { owner } = firing;
    await this.settleLatest(owner);
    return this.inTurn((): FiringOrders | FiringEnd => {
      const isLetIn = owner.latest.read()?.runId === firing.runId;
      const job = isLetIn ? firing.job : owner.job.read();
      if (!job) throw new BadInput(`This machine has no job ${start.name}.`);
      if (!isLetIn) {
        const opened = { ...start, startedAt: Date.now() };
        const reason =
          firing.closed.read()?.reason ??
          (underWay(owner)
            ? 'The firing before it is still running.'
            : whyNotNow(owner, job, opened));
        if (reason) firing.closed.write({ outcome: 'skipped', reason, endedAt: opened.startedAt });
        else firing.file<Job>('job').write(job);
        firing.opened.write(opened);
        if (reason) return { outcome: 'skipped', reason };
        owner.latest.write({ runId: firing.runId, startedAt: opened.startedAt });
      }
      this.watch(firing);
      const expectedMs =
        job.expectedDurationMinutes && Math.ceil(job.expectedDurationMinutes * 60_000);
      return {
        hasGate: job.gate !== undefined,
        isPlan: job.plan !== undefined,
        timeoutMs: job.timeout,
        expectedMs,
      };
    });
  }

  /** Does a step once, however often it is asked for: a repeat joins the work or reads its result. */
  perform<T>(
    ref: FiringRef,
    name: string,
    work: (firing: FiringFolder, abort: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const firing = this.firingOf(ref);
    const key = `${firing.runId}/${name}`;
    const start = (): Promise<T> => {
      if (firing.closed.read() || !firing.opened.read())
        throw new BadInput('The firing is not open.');
      return work(firing, this.watch(firing).signal);
    };
    const step =
      this.steps.get(key) ??
      firing
        .file<T>(`${name}-result`)
        .once(start)
        .finally(() => this.steps.delete(key));
    this.steps.set(key, step);
    return step as Promise<T>;
  }

  /** A job that always takes too long says so once. */
  async noteOverrun(ref: FiringRef): Promise<void> {
    const firing = this.firingOf(ref);
    const { job, owner } = firing;
    firing.file('overran').write(true);
    const others = owner
      .firings()
      .filter(
        (other) => other.runId !== firing.runId && other.closed.read()?.outcome !== 'skipped',
      );
    if (others.slice(0, 20).some((other) => other.file('overran').read())) return;
    await this.outbox.post(`job ${firing.runId} overran`, {
      topic: job.topic,
      kind: 'job',
      text: wordOverrun(job),
    });
  }

  /** Safe to repeat: the first end stands. */
  async close(ref: FiringRef, end: FiringEnd): Promise<void> {
    const firing = this.firingOf(ref);
    const { owner, job } = firing;
    const closed = await firing.closed.once(() => {
      const endedAt = Date.now();
      return Promise.resolve({
        ...end,
        endedAt,
        ...afterFiring(
          owner.health.read() ?? HEALTHY,
          end.outcome,
          endedAt,
          firing.opened.read()?.scheduledAt === undefined,
        ),
      });
    });
    if (closed.health && owner.job.read() && owner.latest.read()?.runId === firing.runId)
      owner.health.write(closed.health);
    if (closed.alert)
      await this.outbox.post(`job ${firing.runId}`, {
        topic: job.topic,
        kind: 'job',
        text: wordAlert(firing, closed, closed.alert),
      });
    await catchUpAfter(this.client, this.host, firing);
  }

  /** Picks up the firings that an earlier worker knew. */
  async resume(): Promise<void> {
    const open = JobFolder.all(this.home).flatMap((folder) => underWay(folder) ?? []);
    await Promise.allSettled(
      open.map((firing) => takeOver(this.client, ownerOf(firing).workflowId)),
    );
    for (const firing of open) this.watch(firing);
  }

  async sweep(): Promise<void> {
    for (const folder of JobFolder.all(this.home)) {
      const current = underWay(folder);
      if (!current && !folder.job.read()) await removeFolder(folder.path);
      const latest = folder.latest.read()?.runId;
      for (const old of folder.firings().slice(FIRINGS_KEPT))
        if (old.runId !== latest) await removeFolder(old.path);
    }
  }

  private firingOf({ name, runId }: FiringRef): FiringFolder {
    return new JobFolder(this.home, String(name)).firing(runId);
  }

  /** A workflow that is cancelled or terminated closes nothing itself. */
  private watch(firing: FiringFolder): AbortController {
    const known = this.watched.get(firing.runId);
    if (known) return known;
    const controller = new AbortController();
    this.watched.set(firing.runId, controller);
    const untilSettled = async (): Promise<void> => {
      for (; !firing.closed.read(); await sleep(1000)) {
        await untilClosed(this.client, ownerOf(firing));
        await this.settleLatest(firing.owner).catch((error: unknown) =>
          this.warn(messageOf(error)),
        );
        if (!firing.opened.read()) return;
      }
    };
    untilSettled()
      .catch((error: unknown) => this.warn(messageOf(error)))
      .finally(() => this.watched.delete(firing.runId));
    return controller;
  }

  private async settleLatest(folder: JobFolder): Promise<void> {
    const firing = underWay(folder);
    const fate = firing && (await fateOf(this.client, ownerOf(firing)));
    if (!firing || fate?.kind === 'open' || firing.closed.read()) return;
    this.watched.get(firing.runId)?.abort();
    await endFamily(`${firing.mark.name}=${firing.mark.value}`);
    const reason = `Its workflow was ${fate?.kind === 'ended' ? fate.state.replace('failed', 'cut short') : 'lost'}.`;
    await this.close({ name: folder.name, runId: firing.runId }, { outcome: 'failed', reason });
  }
}

function underWay(folder: JobFolder): FiringFolder | undefined {
  const latest = folder.latest.read();
  const firing = latest && folder.firing(latest.runId);
  return firing?.closed.read() ? undefined : firing;
}

function ownerOf(firing: FiringFolder): { workflowId: string; runId: string; firstRunId: string } {
  const { workflowId, runId } = present(firing.opened.read(), firing.opened.path);
  return { workflowId, runId, firstRunId: runId };
}
