import { condition } from '@temporalio/workflow';
import type { Reason } from '../../failures/rungs.js';
import { FINAL, REVIEW_FIX, REVIEWERS } from '../../protocol/extras.js';
import type { Work } from '../../protocol/run-state.js';
import type { TurnResult } from '../../protocol/steps.js';
import { sumUsage } from '../../protocol/usage.js';
import { onHost } from '../host.js';
import type { Attempt, Miss, Outcome, Turn } from '../task-messages.js';
import type { Board } from './board.js';
import type { HeadStart } from './head-start.js';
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
  headStart: HeadStart;
}

export function firstAttempt(task: number, work: Work | undefined): Attempt {
  if (REVIEWERS.includes(task)) return { turn: { role: 'review', isFresh: true } };
  if (task === REVIEW_FIX) return { turn: { role: 'fix' } };
  return task === FINAL || work?.finished ? {} : { turn: { role: 'implement' } };
}

/** Makes one task's attempts, with what all tasks share: slots, agents, worktrees and the landing queue. */
export class Attempts {
  /** The step of the agent's turn, until that has given a result. */
  private step: number | undefined;
  /** The commit that the task first branched from. */
  private since: string | undefined;
  private hasHadTurn = false;
  private hasGated = false;
  private isEmpty: boolean | undefined;
  private isWaitOver = false;

  constructor(
    private readonly services: Services,
    private readonly task: number,
    private worktree: number,
  ) {
    this.since = services.board.record(task).work?.parent;
  }

  /** A turn that meets a setback keeps its slot until the next attempt, so that no new task gets in between. */
  async make({ turn, alone = false, waitMs }: Attempt): Promise<Outcome> {
    const { slots, headStart } = this.services;
    slots.release(this.task);
    if (waitMs) await this.wait(waitMs);
    const miss = turn && (await this.takeTurn(turn));
    headStart.cutShort();
    if (miss) return miss;
    slots.release(this.task);
    const outcome = REVIEWERS.includes(this.task) ? this.endReview() : await this.land(alone);
    if (outcome.landed) this.returnWorktree();
    return outcome;
  }

  cutWaitShort(): void {
    this.isWaitOver = true;
  }

  returnWorktree(): void {
    this.services.steps.returnWorktree(this.worktree);
  }

  /** Ends a turn that has given no result, and gives the work that it had made. */
  async stopTurn(): Promise<Work | undefined> {
    const { board, steps } = this.services;
    return this.step ? steps.stop(this.step, board.nameOf(this.task)) : undefined;
  }

  private async wait(ms: number): Promise<void> {
    const { board } = this.services;
    this.isWaitOver = false;
    board.update(this.task, { doing: { kind: 'waiting', until: Date.now() + ms } });
    await condition(() => this.isWaitOver, ms, {
      summary: `${board.nameOf(this.task)}: wait to retry`,
    });
  }

  /** Waits for a slot and an agent. Gives the agent, or why there will be none. */
  private async findAgent(): Promise<number | Reason> {
    const { board, slots, roster } = this.services;
    const wantsFallback = board.record(this.task).rungs?.fallback !== undefined;
    for (;;) {
      board.update(this.task, { doing: { kind: 'needs-slot' } });
      await slots.waitFor(this.task);
      const assignment = roster.assign(this.task, wantsFallback);
      if ('agent' in assignment) return assignment.agent;
      slots.release(this.task);
      if ('refusal' in assignment) return assignment.refusal;

      const { until } = assignment;
      board.update(this.task, { doing: { kind: 'waiting', until, forLimit: true } });
      const isLifted = (): boolean => !('until' in roster.assign(this.task, wantsFallback));
      await condition(isLifted, Math.max(1, until - Date.now()), {
        summary: `${board.nameOf(this.task)}: wait for the usage limit`,
      });
    }
  }

  private async takeTurn(turn: Turn): Promise<Miss | undefined> {
    const agent = await this.findAgent();
    if (typeof agent === 'string')
      return { landed: false, setback: { kind: 'refused', reason: agent } };

    const { task, worktree } = this;
    const { board, steps } = this.services;
    const { head } = board.state;
    const { work: earlier, rungs } = board.record(task);
    const work = turn.isFresh ? undefined : earlier;
    // A fixer has to see the very tree that was red, and a restarted agent the one that it left.
    const movesUp = turn.role === 'resolve' || (!this.hasHadTurn && !work?.finished);
    const onto = movesUp ? head : (work?.parent ?? head);
    this.hasHadTurn = true;
    this.since ??= head;

    const step = (this.step = steps.next());
    board.update(task, { work, doing: { kind: 'agent', role: turn.role, step } });
    const host = onHost(steps.host, `${board.nameOf(task)}: agent (${turn.role})`);
    const request = { run: steps.run, step, task, worktree, onto, work, agent };
    const result = await host.takeTurn({ ...turn, ...request, holds: rungs?.nudge });
    this.step = undefined;
    this.hear(agent, result);
    return result.setback && { landed: false, setback: result.setback, evidence: result.evidence };
  }

  /** What one task has learnt about an agent holds for all, from before its slot goes to another. */
  private hear(agent: number, result: TurnResult): void {
    const { board, roster } = this.services;
    const { setback, evidence, work, findings } = result;
    if (setback?.kind === 'agent-quota') roster.hold(agent, setback.resetsAt);
    if (setback?.kind === 'agent-auth') roster.logOut(agent);
    this.isEmpty = result.isEmpty;
    board.state.usage = sumUsage([board.state.usage, result.usage]);
    const usage = sumUsage([board.record(this.task).usage, result.usage]);
    board.update(this.task, { evidence, work, findings, usage });
  }

  private endReview(): Outcome {
    const ending = { state: 'landed', endedAt: Date.now(), doing: undefined } as const;
    this.services.board.update(this.task, ending);
    return { landed: true };
  }

  private async land(alone: boolean): Promise<Outcome> {
    const { board, queue, steps } = this.services;
    const { work } = board.record(this.task);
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
    if (verdict.landed) return verdict;
    const { setback, evidence } = verdict;
    board.update(this.task, { evidence, work: verdict.work ?? work });
    return { landed: false, setback, evidence, isEmpty: this.isEmpty };
  }
}
