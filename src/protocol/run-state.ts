// A run's state as its workflow holds it: references and verdicts only.
// Tasks are named by their position in the plan, and steps by a number that is unique in the run.
import type { Climbed, Reason } from '../failures/rungs.js';

export type EndState = 'succeeded' | 'failed' | 'cancelled' | 'terminated';
export type RunStatus = 'running' | 'paused' | EndState;
export type TaskStatus = 'pending' | 'running' | 'landed' | 'done' | 'quarantined' | 'skipped';
export type Role = 'implement' | 'fix' | 'resolve';

/** The final check goes through the rungs like a task, under this position. */
export const FINAL = -1;

/** A task's changes, as one commit on top of landed work. */
export interface Work {
  commit: string;
  parent: string;
  /** Whether its agent is done with it, so that it only needs gating. */
  finished: boolean;
}

/** One command of one step, whose output is in the run's folder. */
export interface EvidenceRef {
  step: number;
  part: number;
}

export type Doing =
  | { kind: 'agent'; role: Role; step: number }
  | { kind: 'gates'; alone: boolean; step: number }
  | { kind: 'waiting'; until: number }
  | { kind: 'needs-slot' | 'queued' };

export interface TaskRecord {
  state: TaskStatus;
  doing?: Doing;
  rungs?: Climbed;
  startedAt?: number;
  endedAt?: number;
  commit?: string;
  /** No gate judged what landed. */
  unverified?: boolean;
  reason?: Reason;
  /** The latest setback's. */
  evidence?: EvidenceRef;
  error?: string;
  work?: Work;
}

/** Whether a repository gate can judge a task: one that is red on the base cannot, until it is green once. */
export type Standing = 'unknown' | 'excused' | 'binds';

export interface RunState {
  /** Names the run's folder. */
  run: string;
  status: RunStatus;
  startedAt: number;
  endedAt?: number;
  head: string;
  gates: Standing[];
  tasks: TaskRecord[];
  final: TaskRecord;
  /** Why the run failed, where no task is to blame. */
  error?: string;
}

/** The answer to the `progress` query: the tasks that changed after the caller's revision. */
export interface Progress extends Omit<RunState, 'tasks'> {
  revision: number;
  changed: [position: number, record: TaskRecord][];
}

export function isComplete(task: TaskRecord): boolean {
  return task.state === 'landed' || task.state === 'done';
}

export function hasEnded(status: RunStatus): status is EndState {
  return status !== 'running' && status !== 'paused';
}

/** Brings a copy of the state up to date. */
export function applyProgress(known: RunState | undefined, progress: Progress): RunState {
  const { changed, run, status, startedAt, endedAt, head, gates, final, error } = progress;
  const tasks = [...(known?.tasks ?? [])];
  for (const [position, record] of changed) tasks[position] = record;
  return { run, status, startedAt, endedAt, head, gates, tasks, final, error };
}
