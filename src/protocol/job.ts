// What a job's workflow and its machine say to each other. The job itself stays on that machine.
import type { RunRequest } from './steps.js';
import type { Usage } from './usage.js';

export type Outcome = 'succeeded' | 'skipped' | 'failed';

export interface JobRequest {
  host: string;
  name: string;
  /** The window that it is for, if its Schedule has not started it. */
  catchesUp?: number;
}

export interface FiringRef {
  name: string;
  /** The workflow's run id. */
  runId: string;
}

export interface FiringStart extends FiringRef {
  workflowId: string;
  /** Absent for a firing by hand. */
  scheduledAt?: number;
}

export interface FiringEnd {
  outcome: Outcome;
  /** Why it was skipped or has failed, in kept's own words. */
  reason?: string;
  usage?: Usage;
}

/** What a firing is to do. */
export interface FiringOrders {
  hasGate: boolean;
  isPlan: boolean;
  timeoutMs: number;
  expectedMs?: number;
}

export interface PlanStart {
  workflowId: string;
  request: RunRequest;
}
