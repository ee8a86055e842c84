import {
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  startChild,
  TemporalFailure,
  workflowInfo,
  type ChildWorkflowHandle,
} from '@temporalio/workflow';
import type { Climbed, Reason } from '../../failures/rungs.js';
import { ATTRIBUTES, FAILURES, WORKFLOW_TASK_TIMEOUT_MS } from '../../protocol/names.js';
import { describeError, rootCause } from '../host.js';
import { planTask } from '../plan-task.js';
import { unless } from '../scopes.js';
import { runAnswers, type Attempt, type Miss } from '../task-messages.js';
import { Attempts, firstAttempt, type Services } from './attempts.js';

const STEP_FAILED: Miss = { landed: false, setback: { kind: 'refused', reason: 'step-failed' } };

/** The run's side of one task: starts its workflow, has its attempts made and records how it ends. */
export class Attendant {
  readonly attempts: Attempts;
  private readonly asked: Attempt[] = [];

  constructor(
    private readonly services: Services,
    private readonly task: number,
    worktree: number,
  ) {
    this.attempts = new Attempts(services, task, worktree);
  }

  receive(attempt: Attempt, rungs: Climbed): void {
    this.services.board.update(this.task, { rungs });
    this.asked.push(attempt);
  }

  async attend(): Promise<void> {
    const { board, slots } = this.services;
    const { work, usage } = board.record(this.task);
    board.replace(this.task, { state: 'running', startedAt: Date.now(), work, usage });
    try {
      await this.converse(firstAttempt(this.task, work));
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      await this.fail(error);
    } finally {
      slots.release(this.task);
    }
  }

  /** The first attempt does not wait for the task's workflow to start. */
  private async converse(first: Attempt): Promise<void> {
    const starting = this.startWorkflow(first);
    const result = starting.then((child) => child.result());
    let hasClosed = false;
    const closed = result.then(
      () => (hasClosed = true),
      () => (hasClosed = true),
    );

    try {
      await unless(
        () => hasClosed,
        async () => {
          for (let attempt = first; ; attempt = this.asked.shift() as Attempt) {
            const outcome = await this.attempts.make(attempt);
            await (await starting).signal(runAnswers, outcome);
            await condition(() => this.asked.length > 0);
          }
        },
      );
    } catch (error) {
      // Unless the run is being cancelled, the task's workflow is still waiting for an outcome.
      if (!isCancellation(error))
        await starting
          .then((child) => child.signal(runAnswers, STEP_FAILED))
          .catch(() => undefined);
      await closed;
      throw error;
    }
    await result;
  }

  private async startWorkflow(attempt: Attempt): Promise<ChildWorkflowHandle<typeof planTask>> {
    const { task } = this;
    const { board, roster, headStart } = this.services;
    await headStart.over;
    const policy = { ...board.opening.policy, hasFallback: roster.hasFallback(task) };
    return startChild(planTask, {
      workflowId: `${workflowInfo().workflowId}/${task < 0 ? '' : 'task-'}${board.idOf(task)}`,
      args: [{ task, policy, attempt }],
      staticSummary: board.headingOf(task),
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      typedSearchAttributes: [
        { key: ATTRIBUTES.kind, value: 'task' },
        { key: ATTRIBUTES.repository, value: board.opening.about.repository },
      ],
    });
  }

  private async fail(error: TemporalFailure): Promise<void> {
    const { board } = this.services;
    const cause = rootCause(error);
    const { state, work } = board.record(this.task);
    // When the whole run is cancelled, closing it stops the step and keeps the work.
    if (CancellationScope.current().consideredCancelled || state === 'landed') return;
    const ending = { state: 'quarantined', doing: undefined } as const;

    if (cause instanceof ApplicationFailure && cause.type === FAILURES.quarantined) {
      const reason = cause.details?.[0] as Reason;
      this.attempts.returnWorktree();
      board.update(this.task, {
        ...ending,
        // Work that only the environment failed needs no agent again.
        work: work && { ...work, finished: work.finished && reason === 'gate-red-env' },
        endedAt: Date.now(),
        reason,
      });
      return;
    }

    // The worktree is not used again: it may be damaged, or hold work that could not be saved.
    const saved = await this.attempts.stopTurn().catch(() => undefined);
    board.update(this.task, {
      ...ending,
      work: saved ?? work,
      endedAt: Date.now(),
      reason: 'step-failed',
      error: isCancellation(error) ? "The task's workflow was cancelled." : describeError(error),
    });
  }
}
