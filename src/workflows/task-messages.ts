// What a task's workflow and its run say to each other. A task has one request open at a time.
import { defineSignal } from '@temporalio/workflow';
import type { Usage } from '../protocol/usage.js';
import type { Reason, RungPolicy, Setback } from '../failures/rungs.js';
import { MESSAGES } from '../protocol/names.js';
import type { EvidenceRef, Role, TaskRecord, Work } from '../protocol/run-state.js';
import type { FinishedTurn } from '../protocol/steps.js';

export interface TaskInput {
  run: string;
  host: string;
  task: number;
  policy: RungPolicy;
  /** What an earlier try left. */
  work?: Work;
  /** The role of its first turn. Without one it starts with the gates, and the run has queued it already. */
  role?: Role;
  /** For that turn, if an agent was free. */
  slot?: Slot;
}

/** Leave to run one agent. It lasts until the task's next request. */
export interface Slot {
  step: number;
  worktree: number;
  head: string;
  agent: number;
}

export type Verdict =
  | { landed: true }
  /** `work` is the candidate that was red, which is on top of landed work only. */
  | { landed: false; setback: Setback; evidence: EvidenceRef; work?: Work };

export type Request =
  | { kind: 'slot'; role: Role; wantsFallback: boolean }
  | { kind: 'landing'; alone: boolean }
  | { kind: 'wait'; ms: number };

export interface Answers {
  slot: Slot | { refusal: Reason };
  landing: Verdict;
  wait: null;
}

/** What the task knows and the run shows. */
export type TaskNews = Pick<TaskRecord, 'rungs' | 'evidence' | 'work' | 'reason' | 'findings'> & {
  /** Of a turn that has ended since the last news. */
  turn?: { agent: number; usage?: Usage; setback?: Setback };
};

export const taskAsks =
  defineSignal<[{ task: number; request: Request; news: TaskNews }]>('taskAsks');
export const turnFinished = defineSignal<[FinishedTurn]>(MESSAGES.turnFinished);
export const runAnswers = defineSignal<[Answers[keyof Answers]]>('runAnswers');
