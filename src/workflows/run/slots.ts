import type { RunState } from '../../protocol/run-state.js';
import { Line } from '../scopes.js';

/** Limits how many agents run at once. A paused run has no free slot. */
export class Slots {
  private readonly holders = new Set<number>();
  private readonly line = new Line();

  constructor(
    private readonly count: number,
    private readonly state: RunState,
  ) {}

  /** Whether a new task may start. Tasks that are under way come first. */
  get hasSpare(): boolean {
    return this.line.isEmpty && this.hasFree();
  }

  waitFor(task: number): Promise<void> {
    return this.line.wait(
      () => this.hasFree(),
      () => void this.holders.add(task),
    );
  }

  release(task: number): void {
    this.holders.delete(task);
  }

  private hasFree(): boolean {
    return this.holders.size < this.count && this.state.status !== 'paused';
  }
}
