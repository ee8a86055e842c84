// What a task's workflow and its run say to each other: the task chooses each attempt, and the run makes it.
import { defineSignal } from '@temporalio/workflow';
import type { Climbed, RungPolicy, Setback } from '../failures/rungs.js';
import type { EvidenceRef } from '../protocol/run-state.js';
import type { TurnRequest } from '../protocol/steps.js';

export type Turn = Pick<TurnRequest, 'role' | 'evidence' | 'after' | 'isFresh'>;

/** An agent's turn followed by the gates, or the gates only. */
export interface Attempt {
  turn?: Turn;
  alone?: boolean;
  /** How long to wait first. */
  waitMs?: number;
}

export interface TaskInput {
  task: number;
  policy: RungPolicy;
  /** The run has begun this one already. */
  attempt: Attempt;
}

export interface Miss {
  landed: false;
  setback: Setback;
  evidence?: EvidenceRef;
  /** The agent has said that the task needs no change. */
  isEmpty?: boolean;
}

export type Outcome = { landed: true } | Miss;

export const taskAsks =
  defineSignal<[{ task: number; attempt: Attempt; rungs: Climbed }]>('taskAsks');
export const runAnswers = defineSignal<[Outcome]>('runAnswers');
