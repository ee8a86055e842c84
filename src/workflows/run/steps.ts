import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { HostActivities } from '../../activities/index.js';
import type { Work } from '../../protocol/run-state.js';
import type { GatesRequest, GatesResult, StepRef } from '../../protocol/steps.js';
import { onHost } from '../host.js';
import { Line } from '../scopes.js';

/** The numbers that a run has handed out. */
export interface Counters {
  steps: number;
  worktrees: number;
  freeWorktrees: number[];
}

export interface GatesOptions {
  summary: string;
  /** With no other gate of this run running. */
  alone: boolean;
  onStart?: (step: number) => void;
}

/** Runs steps on the run's machine, and shares out its worktrees and its room for gates. */
export class Steps {
  private readonly line = new Line();
  private readonly gating = new Set<{ alone: boolean; ranBesideOthers: boolean }>();

  constructor(
    readonly host: string,
    readonly run: string,
    readonly counters: Counters,
    private readonly maxGates: number,
  ) {}

  next(): number {
    return ++this.counters.steps;
  }

  newWorktree(): number {
    return ++this.counters.worktrees;
  }

  takeWorktree(): number {
    return this.counters.freeWorktrees.pop() ?? this.newWorktree();
  }

  returnWorktree(worktree: number): void {
    this.counters.freeWorktrees.push(worktree);
  }

  /** If it is cancelled, the step's processes have ended by the time this throws. */
  async perform<T>(
    summary: string,
    call: (host: HostActivities, step: StepRef) => Promise<T>,
  ): Promise<T> {
    const step = this.next();
    try {
      return await call(onHost(this.host, summary), { run: this.run, step });
    } catch (error) {
      if (isCancellation(error)) await this.stop(step, summary);
      throw error;
    }
  }

  /** Gives the work that the step had made, if it was an agent's turn. */
  stop(step: number, summary: string): Promise<Work | undefined> {
    return CancellationScope.nonCancellable(() =>
      onHost(this.host, `Stop: ${summary}`).stopStep({ run: this.run, step }),
    );
  }

  async gates(
    request: Omit<GatesRequest, keyof StepRef>,
    { summary, alone, onStart }: GatesOptions,
  ): Promise<GatesResult & { ranBesideOthers: boolean }> {
    const place = { alone, ranBesideOthers: false };
    const hasRoom = (): boolean =>
      alone
        ? this.gating.size === 0
        : this.gating.size < this.maxGates && ![...this.gating].some((other) => other.alone);
    await this.line.wait(hasRoom, () => {
      this.gating.add(place);
      if (this.gating.size > 1) for (const other of this.gating) other.ranBesideOthers = true;
    });

    try {
      const result = await this.perform(alone ? `${summary}, alone` : summary, (host, step) => {
        onStart?.(step.step);
        return host.runGates({ ...request, ...step });
      });
      return { ...result, ranBesideOthers: place.ranBesideOthers };
    } finally {
      this.gating.delete(place);
    }
  }
}
