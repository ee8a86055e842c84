// A run's state as its workflow holds it: references and verdicts only.
// Tasks are named by their position in the plan, and steps by a number that is unique in the run.
import type { Climbed, Reason } from '../failures/rungs.js';
import { extraIndex } from './extras.js';
import type { Usage } from './usage.js';

export type EndState = 'succeeded' | 'failed' | 'cancelled' | 'terminated';
export type RunStatus = 'running' | 'paused' | EndState;
export type TaskStatus = 'pending' | 'running' | 'landed' | 'done' | 'quarantined' | 'skipped';
export type Role = 'implement' | 'fix' | 'resolve' | 'review';

/** A task's changes, as one commit on top of landed work. */
export interface Work {
  commit: string;
  parent: string;
  /** Whether its agent is done with it, so that it only needs gating. */
  finished: boolean;
  /** The same changes on the commit that its turn took for the end of the landing queue. */
  draft?: { commit: string; parent: string };
}

/** One command of one step, whose output is in the run's folder. */
export interface EvidenceRef {
  step: number;
  part: number;
}

export type Doing =
  | { kind: 'agent'; role: Role; step: number }
  | { kind: 'gates'; alone: boolean; step: number }
  | { kind: 'waiting'; until: number; forLimit?: boolean }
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
  usage?: Usage;
  /** A reviewer's. */
  findings?: FindingCounts;
}

export interface FindingCounts {
  blocking: number;
  minor: number;
}

/** What keeps one of the run's agents from work. */
export interface AgentRecord {
  heldUntil?: number;
  /** The length of all its holds. */
  heldMs?: number;
  blindWaits?: number;
  stop?: 'agent-auth' | 'agent-quota';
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
  /** The final check and the review; see `extras.ts`. */
  extras: TaskRecord[];
  agents: AgentRecord[];
  usage?: Usage;
  /** Why the run failed, where no task is to blame. */
  error?: string;
}

/** The answer to the `progress` query: the tasks that changed after the caller's revision. */
export interface Progress {
  run: Omit<RunState, 'tasks'>;
  revision: number;
  changed: [position: number, record: TaskRecord][];
}

export function isComplete(task: TaskRecord): boolean {
  return task.state === 'landed' || task.state === 'done';
}

export function hasEnded(status: RunStatus): status is EndState {
  return status !== 'running' && status !== 'paused';
}

export function recordAt(state: RunState, position: number): TaskRecord {
  return (
    (position < 0 ? state.extras[extraIndex(position)] : state.tasks[position]) ?? {
      state: 'pending',
    }
  );
}

/** Brings a copy of the state up to date. */
export function applyProgress(known: RunState | undefined, { run, changed }: Progress): RunState {
  const tasks = [...(known?.tasks ?? [])];
  for (const [position, record] of changed) tasks[position] = record;
  return { ...run, tasks };
}
