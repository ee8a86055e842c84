import {
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  startChild,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { ATTRIBUTES, FAILURES, WORKFLOW_TASK_TIMEOUT_MS } from '../../protocol/names.js';
import { FINAL, REVIEW_FIX, REVIEWERS } from '../../protocol/extras.js';
import type { Role, Work } from '../../protocol/run-state.js';
import type { FinishedTurn } from '../../protocol/steps.js';
import { sumUsage } from '../../protocol/usage.js';
import { describeError, rootCause } from '../host.js';
import { planTask } from '../plan-task.js';
import { unless } from '../scopes.js';
import {
  runAnswers,
  type Answers,
  type Request,
  type Slot,
  type TaskNews,
} from '../task-messages.js';
import type { Board } from './board.js';
import type { LandingQueue } from './landing-queue.js';
import type { Roster } from './roster.js';
import type { Slots } from './slots.js';
import type { Steps } from './steps.js';

export interface Services {
  board: Board;
  steps: Steps;
  slots: Slots;
  roster: Roster;
  queue: LandingQueue;
}

/** The run's side of one task: starts its workflow, answers its requests and records how it ends. */
export class Attendant {
  private readonly requests: { request: Request; news: TaskNews }[] = [];
  /** The step of the agent's turn, while the task may be in one. */
  private turn: number | undefined;
  /** The commit that the task first branched from. */
  private since: string | undefined;
  private hasGated = false;
  private isWaitOver = false;

  constructor(
    private readonly services: Services,
    private readonly task: number,
    private worktree: number,
  ) {}

  receive(request: Request, news: TaskNews): void {
    this.requests.push({ request, news });
  }

  /** A turn says so at each of its attempts, and only the first counts. */
  finishTurn({ run, step, agent, result: { usage, work, findings } }: FinishedTurn): void {
    const { board } = this.services;
    if (run !== board.state.run || step !== this.turn || this.requests.length > 0) return;
    const { rungs } = board.record(this.task);
    this.receive(
      { kind: 'landing', alone: false },
      { rungs, work, findings, turn: { agent, usage } },
    );
  }

  cutWaitShort(): void {
    this.isWaitOver = true;
  }

  /** If a slot and an agent are free, it takes them before anything is awaited. */
  async attend(): Promise<void> {
    const { board, slots, roster } = this.services;
    const { work, usage } = board.record(this.task);
    const role = firstRole(this.task, work);
    this.since = work?.parent;
    board.replace(this.task, {
      state: 'running',
      startedAt: Date.now(),
      work,
      usage,
      doing: { kind: 'queued' },
    });
    const assignment = role && slots.hasSpare ? roster.assign(this.task, false) : undefined;
    const slot =
      role && assignment && 'agent' in assignment ? this.grant(role, assignment.agent) : undefined;
    if (slot) slots.take(this.task);
    if (!role) this.receive({ kind: 'landing', alone: false }, { work });

    try {
      await this.converse(role, slot);
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      await this.fail(error);
    } finally {
      slots.release(this.task);
    }
  }

  private async converse(role: Role | undefined, slot: Slot | undefined): Promise<void> {
    const { board, steps, roster } = this.services;
    const { about } = board.opening;
    const policy = { ...board.opening.policy, hasFallback: roster.hasFallback(this.task) };
    const scope = new CancellationScope();
    const starting = scope.run(() =>
      startChild(planTask, {
        workflowId: `${workflowInfo().workflowId}/${this.task < 0 ? '' : 'task-'}${board.idOf(this.task)}`,
        args: [
          {
            run: steps.run,
            host: steps.host,
            task: this.task,
            policy,
            work: board.record(this.task).work,
            role,
            slot,
          },
        ],
        staticSummary: board.headingOf(this.task),
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
        typedSearchAttributes: [
          { key: ATTRIBUTES.kind, value: 'task' },
          { key: ATTRIBUTES.repository, value: about.repository },
        ],
      }),
    );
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
          for (;;) {
            const answer = await this.answerNext();
            await (await starting).signal(runAnswers, answer);
          }
        },
      );
    } catch (error) {
      // A step that failed here leaves the task waiting for an answer that will not come.
      scope.cancel();
      await closed;
      throw error;
    }
    await result;
  }

  private async answerNext(): Promise<Answers[keyof Answers]> {
    const { board, slots } = this.services;
    await condition(() => this.requests.length > 0);
    const { request, news } = this.requests.shift() as (typeof this.requests)[number];
    this.turn = undefined;
    this.hear(news);
    slots.release(this.task);

    switch (request.kind) {
      case 'slot':
        return this.findAgent(request);
      case 'landing':
        if (!REVIEWERS.includes(this.task)) return this.land(request, news);
        this.services.steps.returnWorktree(this.worktree);
        board.update(this.task, { state: 'landed', endedAt: Date.now(), doing: undefined });
        return { landed: true };
      case 'wait':
        this.isWaitOver = false;
        board.update(this.task, { doing: { kind: 'waiting', until: Date.now() + request.ms } });
        await condition(() => this.isWaitOver, request.ms, {
          summary: `${board.nameOf(this.task)}: wait to retry`,
        });
        return null;
    }
  }

  /** What one task has learnt about an agent holds for all, from before its slot goes to another. */
  private hear({ turn, rungs, evidence, work, findings }: TaskNews): void {
    const { board, roster } = this.services;
    if (turn?.setback?.kind === 'agent-quota') roster.hold(turn.agent, turn.setback.resetsAt);
    if (turn?.setback?.kind === 'agent-auth') roster.logOut(turn.agent);
    board.state.usage = sumUsage([board.state.usage, turn?.usage]);
    const usage = sumUsage([board.record(this.task).usage, turn?.usage]);
    board.update(this.task, { rungs, evidence, work, findings, usage });
  }

  private async findAgent({
    role,
    wantsFallback,
  }: Extract<Request, { kind: 'slot' }>): Promise<Answers['slot']> {
    const { board, slots, roster } = this.services;
    for (;;) {
      board.update(this.task, { doing: { kind: 'needs-slot' } });
      await slots.waitFor(this.task);
      const assignment = roster.assign(this.task, wantsFallback);
      if ('agent' in assignment) return this.grant(role, assignment.agent);
      slots.release(this.task);
      if ('refusal' in assignment) return assignment;

      const { until } = assignment;
      board.update(this.task, { doing: { kind: 'waiting', until, forLimit: true } });
      const isLifted = (): boolean => !('until' in roster.assign(this.task, wantsFallback));
      await condition(isLifted, Math.max(1, until - Date.now()), {
        summary: `${board.nameOf(this.task)}: wait for the usage limit`,
      });
    }
  }

  private grant(role: Role, agent: number): Slot {
    const { board, steps } = this.services;
    this.turn = steps.next();
    this.since ??= board.state.head;
    board.update(this.task, { doing: { kind: 'agent', role, step: this.turn } });
    return { step: this.turn, worktree: this.worktree, head: board.state.head, agent };
  }

  private async land(
    { alone }: Extract<Request, { kind: 'landing' }>,
    { work }: TaskNews,
  ): Promise<Answers['landing']> {
    const { queue, steps } = this.services;
    const worktreeForGates = (): number => {
      // Each round of the final check is on a checkout that nothing has run in.
      if (this.task === FINAL && this.hasGated) this.worktree = steps.newWorktree();
      this.hasGated = true;
      return this.worktree;
    };
    const verdict = await queue.submit({
      task: this.task,
      // What an earlier run's final fixer left unfinished is for the next fixer, if one is needed.
      work: work?.finished ? work : undefined,
      since: this.since,
      alone,
      worktree: () => this.worktree,
      worktreeForGates,
    });
    if (verdict.landed) steps.returnWorktree(this.worktree);
    return verdict;
  }

  private async fail(error: TemporalFailure): Promise<void> {
    const { board, steps } = this.services;
    const cause = rootCause(error);
    // When the whole run is cancelled, closing it stops the step and keeps the work.
    if (
      CancellationScope.current().consideredCancelled ||
      board.record(this.task).state === 'landed'
    )
      return;
    const ending = { state: 'quarantined', doing: undefined } as const;

    if (cause instanceof ApplicationFailure && cause.type === FAILURES.quarantined) {
      const news = cause.details?.[0] as TaskNews;
      this.hear(news);
      steps.returnWorktree(this.worktree);
      board.update(this.task, { ...ending, endedAt: Date.now(), reason: news.reason });
      return;
    }

    // The worktree is not used again: it may be damaged, or hold work that could not be saved.
    const saved =
      this.turn && (await steps.stop(this.turn, board.nameOf(this.task)).catch(() => undefined));
    board.update(this.task, {
      ...ending,
      ...(saved && { work: saved }),
      endedAt: Date.now(),
      reason: 'step-failed',
      error: isCancellation(error) ? "The task's workflow was cancelled." : describeError(error),
    });
  }
}

/** `undefined` for what starts with the gates. */
export function firstRole(task: number, work: Work | undefined): Role | undefined {
  if (REVIEWERS.includes(task)) return 'review';
  if (task === REVIEW_FIX) return 'fix';
  return task === FINAL || work?.finished ? undefined : 'implement';
}
