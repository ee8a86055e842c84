// What clients, workflows and workers call things in Temporal.

/** For workflows that any worker can run. */
export const SHARED_QUEUE = 'kept';

/** For activities that need one machine's files, and the runs that it starts. */
export function hostQueue(host: string): string {
  return `kept@${host}`;
}

export const WORKFLOWS = {
  run: 'planRun',
  task: 'planTask',
  commitment: 'commitment',
  message: 'message',
  job: 'job',
  digest: 'digest',
  scan: 'scan',
  sweep: 'sweep',
} as const;

/** A workflow task that a killed worker held is handed out again after this long. */
export const WORKFLOW_TASK_TIMEOUT_MS = 2500;

export const ATTRIBUTES = {
  kind: { name: 'KeptKind', type: 'KEYWORD' },
  state: { name: 'KeptState', type: 'KEYWORD' },
  repository: { name: 'KeptRepository', type: 'KEYWORD' },
  host: { name: 'KeptHost', type: 'KEYWORD' },
  topic: { name: 'KeptTopic', type: 'KEYWORD' },
  due: { name: 'KeptDue', type: 'DATETIME' },
} as const;

/** As Temporal's CLI spells them. */
export const TYPE_NAMES = { KEYWORD: 'Keyword', DATETIME: 'Datetime' } as const;

/** For closed workflows, in a namespace that kept makes. */
export const RETENTION_DAYS = 90;

/** What a run accepts from outside. */
export const MESSAGES = {
  progress: 'progress',
  pause: 'pause',
  resume: 'resume',
  retry: 'retry',
} as const;

/** The `type` of the application failures that clients act on. */
export const FAILURES = {
  badInput: 'BadInput',
  conflict: 'Conflict',
  undelivered: 'Undelivered',
  alreadyOpen: 'AlreadyOpen',
  ending: 'RunIsEnding',
  runFailed: 'RunFailed',
  jobFailed: 'JobFailed',
  quarantined: 'Quarantined',
} as const;
