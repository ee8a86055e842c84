import { ActivityFailure, condition, isCancellation } from '@temporalio/workflow';
import type { RunState, Standing } from '../../protocol/run-state.js';
import type { GateRef, Red } from '../../protocol/steps.js';
import type { Steps } from './steps.js';

export function repositoryGates(indexes: Iterable<number>): GateRef[] {
  return [...indexes].map((index) => ({ kind: 'repository', index }));
}

/** Finds out which of the repository's gates can judge a task: those not already red before it. */
export class Baseline {
  private readonly doubted = new Set<number>();

  constructor(
    private readonly state: RunState,
    private readonly steps: Steps,
  ) {}

  /** Runs beside the tasks. A gate that the environment failed is tried again only when a task depends on it. */
  async watch(): Promise<void> {
    await this.measure();
    while (this.unknown().length > 0) {
      await condition(() => this.unknown().some((gate) => this.doubted.has(gate)));
      await this.measure();
      for (const gate of this.doubted) this.decide(gate, 'binds');
    }
  }

  /** Waits until it is known whether these failures are the candidate's. */
  async weigh(reds: Red[]): Promise<void> {
    const gates = codeFailures(reds);
    for (const gate of gates) this.doubted.add(gate);
    await condition(() => gates.every((gate) => this.state.gates[gate] !== 'unknown'));
  }

  /** These gates were green on a tree that has landed. */
  bind(gates: number[]): void {
    for (const gate of gates) this.state.gates[gate] = 'binds';
  }

  private unknown(): number[] {
    return this.state.gates.flatMap((standing, gate) => (standing === 'unknown' ? gate : []));
  }

  private decide(gate: number, standing: Standing): void {
    if (this.state.gates[gate] === 'unknown') this.state.gates[gate] = standing;
  }

  private async measure(): Promise<void> {
    if (this.unknown().length === 0) return;
    const worktree = this.steps.takeWorktree();
    const commit = this.state.head;
    const isRed = async (gate: number, alone: boolean): Promise<boolean> => {
      const request = {
        task: null,
        worktree,
        commit,
        gates: repositoryGates([gate]),
        standings: this.state.gates,
      };
      const { green, reds } = await this.steps.gates(request, {
        summary: `Baseline: gate ${gate + 1}`,
        alone,
      });
      this.bind(green);
      return codeFailures(reds).length > 0;
    };

    try {
      // One step each, so that a task that fails the linter does not wait for the base's whole test suite.
      for (const gate of this.state.gates.keys()) {
        if ((await isRed(gate, false)) && (await isRed(gate, true))) this.decide(gate, 'excused');
      }
      this.steps.returnWorktree(worktree);
    } catch (error) {
      // A baseline that could not run excuses nothing.
      if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
    }
  }
}

function codeFailures(reds: Red[]): number[] {
  return reds.flatMap(({ gate, diagnosis }) =>
    gate.kind === 'repository' && diagnosis.class === 'code' ? gate.index : [],
  );
}
