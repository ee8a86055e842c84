import type { Reason } from '../../failures/rungs.js';
import { REVIEWERS } from '../../protocol/extras.js';
import type { AgentRecord, RunState } from '../../protocol/run-state.js';
import type { Opening } from '../../protocol/steps.js';

const MAX_HELD_MS = 24 * 3_600_000;
/** For a limit that names no reset, once the `retry.infra` delays are used up. */
const BLIND_WAIT_MS = 30 * 60_000;
/** A reset is rounded to the second at best, and the two clocks differ. */
const MARGIN_MS = 1000;

export type Assignment = { agent: number } | { until: number } | { refusal: Reason };

/** Which agent a task may use now, given usage limits, logouts and the budget. These hold for every task. */
export class Roster {
  constructor(
    private readonly opening: Opening,
    private readonly state: RunState,
  ) {}

  hasFallback(task: number): boolean {
    return this.agentsOf(task, true).length > 0;
  }

  assign(task: number, wantsFallback: boolean): Assignment {
    const { budgetUsd } = this.opening;
    if (budgetUsd !== undefined && (this.state.usage?.costUsd ?? 0) >= budgetUsd)
      return { refusal: 'budget' };

    const agents = this.agentsOf(task, wantsFallback).map((agent) => ({
      agent,
      ...this.recordOf(agent),
    }));
    // A logout needs the user, and is no reason to spend on another account.
    if (agents[0]?.stop === 'agent-auth') return { refusal: 'agent-auth' };
    const alive = agents.filter(({ stop }) => !stop);
    const free = alive.find(({ heldUntil = 0 }) => heldUntil <= Date.now());
    if (free) return { agent: free.agent };
    return alive.length > 0
      ? { until: Math.min(...alive.map(({ heldUntil = 0 }) => heldUntil)) }
      : { refusal: 'agent-quota' };
  }

  /** When the next hold ends. */
  nextRelease(): number | undefined {
    const times = this.state.agents.flatMap(({ heldUntil = 0, stop }) =>
      !stop && heldUntil > Date.now() ? heldUntil : [],
    );
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  hold(agent: number, resetsAt: number | undefined): void {
    const record = this.recordOf(agent);
    const now = Date.now();
    const from = Math.max(now, record.heldUntil ?? 0);
    const isStated = resetsAt !== undefined && resetsAt + MARGIN_MS > now;
    // Tasks that were at work together all meet the same limit.
    if (!isStated && from > now) return;

    const blindWait = this.opening.policy.infraDelaysMs[record.blindWaits ?? 0] || BLIND_WAIT_MS;
    if (!isStated) record.blindWaits = (record.blindWaits ?? 0) + 1;
    record.heldUntil = Math.max(from, isStated ? resetsAt + MARGIN_MS : now + blindWait);
    record.heldMs = (record.heldMs ?? 0) + record.heldUntil - from;
    if (record.heldMs > MAX_HELD_MS) record.stop ??= 'agent-quota';
  }

  logOut(agent: number): void {
    for (const other of this.withLoginOf(agent)) this.recordOf(other).stop = 'agent-auth';
  }

  /** The user says that the task's agents are fit for work again. */
  pardon(task: number): void {
    for (const agent of this.agentsOf(task, false).flatMap((own) => this.withLoginOf(own)))
      this.state.agents[agent] = {};
  }

  private withLoginOf(agent: number): number[] {
    const { logins } = this.opening.casting;
    return [...logins.keys()].filter((other) => logins[other] === logins[agent]);
  }

  private agentsOf(task: number, wantsFallback: boolean): number[] {
    const { usual, byTask, reviewer } = this.opening.casting;
    const { agent, fallback } = byTask[task] ?? usual;
    const first = REVIEWERS.includes(task) ? (reviewer ?? agent) : agent;
    return [...(wantsFallback ? [] : [first]), ...(fallback === undefined ? [] : [fallback])];
  }

  private recordOf(agent: number): AgentRecord {
    return (this.state.agents[agent] ??= {});
  }
}
