// Whether a window is to fire. The Schedule knows nothing of firings by hand, or of a worker that was down.
import fs from 'node:fs';
import path from 'node:path';
import type { Client } from '@temporalio/client';
import type { FiringFolder, Job, JobFolder, Opened } from './job-folder.js';
import { firingTimes, startFiring, unlessUnscheduled } from './schedules.js';

/** How late a job that never catches up may still start. */
const GRACE_MS = 30_000;
/** Scheduled times are whole seconds, also that of a trigger from Temporal's own tools. */
const ON_TIME_MS = 2000;
const MISSED = 'Its time was missed, and the job does not catch up.';

export function whyNotNow(
  folder: JobFolder,
  job: Job,
  { scheduledAt, startedAt }: Opened,
): string | undefined {
  if (scheduledAt === undefined || startedAt - scheduledAt < ON_TIME_MS) return undefined;
  if (scheduledAt < job.changedAt) return 'Its time was before the job was last changed.';
  if (job.catchUp === 'never' && startedAt - scheduledAt > GRACE_MS) return MISSED;
  return scheduledAt < (folder.latest.read()?.startedAt ?? 0) - ON_TIME_MS
    ? 'A later firing has caught up for it.'
    : undefined;
}

/** Asked again just before the work starts, since the service may have been down since the gate. */
export function whyNotStill(firing: FiringFolder): string | undefined {
  const [opened, job] = [firing.opened.read(), firing.owner.job.read()];
  if (opened?.scheduledAt === undefined || fs.existsSync(firing.part('work'))) return undefined;
  if (!job || (!job.enabled && job.changedAt > opened.startedAt))
    return 'The job was paused or removed before its work began.';
  return job.catchUp === 'never' && Date.now() - lastAliveAt(firing) > GRACE_MS
    ? MISSED
    : undefined;
}

/** When its processes last showed life. */
function lastAliveAt(firing: FiringFolder): number {
  const files = (['gate', 'work'] as const).flatMap((part) =>
    ['status', 'process.json'].map((name) => path.join(firing.part(part), name)),
  );
  const times = files.map((file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return Math.floor(Math.max(firing.opened.read()?.startedAt ?? 0, ...times));
}

/** A firing that was open when the service stopped seems to overlap every window of the downtime, though it had ended. */
export async function catchUpAfter(
  client: Client,
  host: string,
  firing: FiringFolder,
): Promise<void> {
  const [job, endedAt] = [firing.owner.job.read(), lastAliveAt(firing)];
  if (job?.catchUp !== 'once' || job.plan || Date.now() - endedAt < ON_TIME_MS) return;
  const known = await unlessUnscheduled(client.schedule.getHandle(job.scheduleId).describe());
  if (!known || known.state.paused) return;
  const [window] = await firingTimes(
    client,
    job.scheduleId,
    Math.max(endedAt, job.changedAt),
    Date.now(),
    1,
  );
  if (window)
    await startFiring(client, job, `${job.scheduleId}-${window}-caught-up`, {
      host,
      name: job.name,
      catchesUp: Date.parse(window),
    });
}
