// A job as users see it.
import type { ScheduleDescription } from '@temporalio/client';
import type { CliName } from '../agents/names.js';
import type { BuiltIn } from '../firings/built-in.js';
import type { FiringFolder, Job, JobFolder } from '../firings/job-folder.js';
import { describeCron } from '../jobs/cron.js';
import type { Outcome } from '../protocol/job.js';
import { digest } from '../storage/digest.js';
import { readUserFile } from '../storage/user-file.js';

export interface FiringView {
  /** The workflow id. */
  id: string;
  outcome: Outcome | 'running';
  reason: string | null;
  scheduledAt: string | null;
  startedAt: string;
  endedAt: string | null;
  logs: { kind: string; log: string; cli?: CliName }[];
}

export interface JobView {
  name: string;
  description: string | null;
  /** Its command, plan or prompt. `null` for a built-in job. */
  work: string | null;
  enabled: boolean;
  schedule: string;
  inWords: string;
  timezone: string;
  next: string | null;
  last: FiringView | null;
  /** How many windows were skipped because a firing was running, or was catching up for them. */
  overlaps: number;
  /** `null` for a built-in job. */
  file: string | null;
  topic: string | null;
  warnings: string[];
}

function iso(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}

export function viewOfFiring(firing: FiringFolder): FiringView[] {
  const [opened, closed] = [firing.opened.read(), firing.closed.read()];
  if (!opened) return [];
  return [
    {
      id: opened.workflowId,
      outcome: closed?.outcome ?? 'running',
      reason: closed?.reason ?? null,
      scheduledAt: iso(opened.scheduledAt),
      startedAt: new Date(opened.startedAt).toISOString(),
      endedAt: iso(closed?.endedAt),
      logs: firing.logs(),
    },
  ];
}

function viewOfSchedule(
  schedule: string,
  timezone: string,
  known: ScheduleDescription | undefined,
): Pick<JobView, 'enabled' | 'schedule' | 'inWords' | 'timezone' | 'next' | 'overlaps'> {
  const enabled = known !== undefined && !known.state.paused;
  return {
    enabled,
    schedule,
    inWords: describeCron(schedule),
    timezone,
    next:
      (enabled && known.info.nextActionTimes.find((time) => time > new Date())?.toISOString()) ||
      null,
    overlaps: known?.info.numActionsSkippedOverlap ?? 0,
  };
}

export function viewOfJob(
  folder: JobFolder,
  job: Job,
  known: ScheduleDescription | undefined,
): JobView {
  const source = readUserFile(job.file, 1);
  return {
    name: job.name,
    description: job.description ?? null,
    work: job.run ?? job.plan ?? job.prompt ?? null,
    ...viewOfSchedule(job.schedule, job.timezone, known),
    last: folder.firings().slice(0, 1).flatMap(viewOfFiring)[0] ?? null,
    file: job.file,
    topic: job.topic,
    warnings: [
      ...(known
        ? []
        : [`${job.name} has lost its Schedule, and does not fire until you resume it.`]),
      ...(source !== undefined && digest(source) !== job.fingerprint
        ? [`${job.file} has changed. The job runs as it was until you add it again.`]
        : []),
    ],
  };
}

export function viewOfBuiltIn(
  { name, description, schedule, timezone }: BuiltIn,
  known: ScheduleDescription | undefined,
): JobView[] {
  if (!schedule) return [];
  return [
    {
      name,
      description,
      work: null,
      ...viewOfSchedule(schedule, timezone, known),
      last: null,
      file: null,
      topic: null,
      warnings: [],
    },
  ];
}
