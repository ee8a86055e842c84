// The Schedules that kept keeps for itself.
import { randomUUID } from 'node:crypto';
import type { Client, WorkflowStartOptions } from '@temporalio/client';
import { readCron } from '../jobs/cron.js';
import { toTimetable } from '../jobs/spec.js';
import {
  ATTRIBUTES,
  SHARED_QUEUE,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import type { UserSettings } from '../settings/user.js';
import { putSchedule, removeSchedule } from './schedules.js';

export interface BuiltIn {
  name: string;
  scheduleId: string;
  workflow: string;
  description: string;
  /** `undefined` for one that is switched off. */
  schedule: string | undefined;
  timezone: string;
  catchUp: 'once' | 'never';
}

export function builtIns(
  host: string,
  { digest, timezone }: Pick<UserSettings, 'digest' | 'timezone'>,
): BuiltIn[] {
  const all = [
    {
      workflow: WORKFLOWS.sweep,
      description: 'Closes ended runs, and prunes old files',
      schedule: '*/15 * * * *',
      timezone: 'UTC',
      catchUp: 'never',
    },
    {
      workflow: WORKFLOWS.digest,
      description: 'Posts the daily digest',
      schedule: digest && `${digest.at % 60} ${Math.floor(digest.at / 60)} * * *`,
      timezone,
      catchUp: 'once',
    },
    {
      workflow: WORKFLOWS.scan,
      description: 'Probes agents and tools',
      schedule: '47 4 * * *',
      timezone: 'UTC',
      catchUp: 'once',
    },
  ] as const;
  return all.map((one) => ({
    ...one,
    name: `kept-${one.workflow}`,
    scheduleId: `kept-${one.workflow}@${host}`,
  }));
}

export async function scheduleBuiltIns(
  client: Client,
  host: string,
  settings: Pick<UserSettings, 'digest' | 'timezone'>,
): Promise<void> {
  const wanted = builtIns(host, settings);
  for (const { scheduleId, workflow, schedule, timezone, catchUp } of wanted) {
    if (!schedule) {
      await removeSchedule(client, scheduleId);
      continue;
    }
    await putSchedule(client, {
      scheduleId,
      spec: toTimetable(readCron(schedule), timezone, Date.now()).spec,
      action: {
        type: 'startWorkflow',
        workflowType: workflow,
        workflowId: `${workflow}@${host}`,
        ...startOptions(workflow, host),
      },
      policies: { overlap: 'SKIP', catchupWindow: catchUp === 'never' ? '1 minute' : '1 day' },
    });
  }
}

/** A sweep outside its Schedule. */
export async function startSweep(client: Client, host: string): Promise<void> {
  await client.workflow.start(WORKFLOWS.sweep, {
    workflowId: `sweep@${host}-${randomUUID().slice(0, 8)}`,
    ...startOptions(WORKFLOWS.sweep, host),
  });
}

function startOptions(workflow: string, host: string): Omit<WorkflowStartOptions, 'workflowId'> {
  return {
    taskQueue: SHARED_QUEUE,
    args: [{ host }],
    workflowExecutionTimeout: '10 minutes',
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    typedSearchAttributes: [{ key: ATTRIBUTES.kind, value: workflow }],
  };
}
