// The Temporal Schedules of a machine's jobs.
import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  WorkflowExecutionAlreadyStartedError,
  type Client,
  type ScheduleOptions,
} from '@temporalio/client';
import { msToTs, tsToMs } from '@temporalio/common';
import { BadInput } from '../errors.js';
import { readCron } from '../jobs/cron.js';
import { toTimetable } from '../jobs/spec.js';
import type { JobRequest } from '../protocol/job.js';
import {
  ATTRIBUTES,
  SHARED_QUEUE,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import { escapeMarkdown } from '../reports/markdown.js';
import type { Home } from '../storage/home.js';
import { JobFolder, type Job } from './job-folder.js';

const RENEW_BEFORE_MS = 60 * 86_400_000;
/** The server gives this many times in one answer, and does not say that there are more. */
const PAGE = 1000;
const MAX_TIMES = 50_000;

/** Creates a Schedule, or replaces all of one but what `state` leaves out. */
export async function putSchedule(client: Client, options: ScheduleOptions): Promise<void> {
  try {
    await client.schedule.create(options);
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const { spec, action, policies, state } = options;
    await client.schedule
      .getHandle(options.scheduleId)
      .update((known) => ({ spec, action, policies, state: { ...known.state, ...state } }));
  }
}

export async function removeSchedule(client: Client, id: string): Promise<void> {
  await unlessUnscheduled(client.schedule.getHandle(id).delete());
}

export function unlessUnscheduled<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  });
}

function firingOptions(
  job: Job,
  host: string,
): Omit<ScheduleOptions['action'], 'type' | 'workflowType'> & { args: [JobRequest] } {
  return {
    taskQueue: SHARED_QUEUE,
    args: [{ host, name: job.name }],
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    staticSummary: escapeMarkdown(job.name),
    typedSearchAttributes: [
      { key: ATTRIBUTES.kind, value: 'job' },
      { key: ATTRIBUTES.host, value: host },
      { key: ATTRIBUTES.topic, value: job.topic },
    ],
  };
}

/** Starts a firing outside the Schedule. Starting it again does nothing. */
export async function startFiring(
  client: Client,
  job: Job,
  workflowId: string,
  request: JobRequest,
): Promise<void> {
  const options = { ...firingOptions(job, request.host), workflowId, args: [request] };
  try {
    await client.workflow.start(WORKFLOWS.job, {
      ...options,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}

/** Without `paused`, a Schedule that exists stays as it is in that. */
export async function scheduleJob(
  client: Client,
  folder: JobFolder,
  job: Job,
  host: string,
  paused: boolean | undefined,
): Promise<void> {
  const { spec, exactUntil } = toTimetable(readCron(job.schedule), job.timezone, Date.now());
  await putSchedule(client, {
    scheduleId: job.scheduleId,
    spec,
    action: {
      type: 'startWorkflow',
      workflowType: WORKFLOWS.job,
      workflowId: job.scheduleId,
      ...firingOptions(job, host),
    },
    // Of the windows that were missed, the first starts a firing and the rest overlap it. Ten seconds is the least there is.
    policies: {
      overlap: 'SKIP',
      catchupWindow: job.catchUp === 'never' ? '10 seconds' : '3650 days',
    },
    state: paused === undefined ? {} : { paused },
  });
  folder.scheduled.write({ host, exactUntil, changedAt: job.changedAt });
}

/** Makes anew each Schedule that a crash, a new host name or the years have left behind its job. */
export async function renewSchedules(client: Client, home: Home, host: string): Promise<void> {
  for (const folder of JobFolder.all(home)) {
    const [job, made] = [folder.job.read(), folder.scheduled.read()];
    // A command that is still at work will do this itself.
    if (!job || Date.now() - job.changedAt < 60_000) continue;
    const isSameJob = made?.changedAt === job.changedAt;
    if (isSameJob && made.host === host && made.exactUntil > Date.now() + RENEW_BEFORE_MS) continue;
    const known = await unlessUnscheduled(client.schedule.getHandle(job.scheduleId).describe());
    await scheduleJob(
      client,
      folder,
      job,
      host,
      isSameJob ? (known?.state.paused ?? true) : !job.enabled,
    );
  }
}

/** The instants at which the server will fire a Schedule, from `from` to `to`, both included. */
export async function firingTimes(
  client: Client,
  scheduleId: string,
  from: number,
  to: number,
  enough = Infinity,
): Promise<string[]> {
  const times: number[] = [];
  for (;;) {
    const { startTime } = await client.workflowService.listScheduleMatchingTimes({
      namespace: client.options.namespace,
      scheduleId,
      startTime: msToTs(times.at(-1) ?? from - 1),
      endTime: msToTs(to),
    });
    times.push(...startTime.map(tsToMs));
    if (startTime.length < PAGE || times.length >= enough)
      return times.map((time) => new Date(time).toISOString());
    if (times.length > MAX_TIMES)
      throw new BadInput(
        `The job fires more than ${MAX_TIMES} times in that range.\nGive a shorter one.`,
      );
  }
}
