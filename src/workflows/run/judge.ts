import type { GateDiagnosis } from '../../failures/diagnosis.js';
import { FINAL } from '../../protocol/extras.js';
import type { Standing } from '../../protocol/run-state.js';
import type { GateRef, GatesRequest, Red } from '../../protocol/steps.js';
import { repositoryGates, type Baseline } from './baseline.js';
import type { Board } from './board.js';
import type { Steps } from './steps.js';

export type Gated = Awaited<ReturnType<Steps['gates']>>;

/** Who is being judged, and where. */
export interface Case {
  task: number;
  /** The commit that the task first branched from. */
  since: string | undefined;
  alone: boolean;
  worktree: () => number;
  /** The worktree for one round of gates. */
  worktreeForGates: () => number;
}

/** Runs a candidate's gates, and says which of their failures count and whose they are. */
export class Judge {
  constructor(
    private readonly board: Board,
    private readonly steps: Steps,
    readonly baseline: Baseline,
  ) {}

  async gate(
    { task, since, alone, worktreeForGates }: Case,
    commit: string,
    landsOn: string | undefined,
  ): Promise<Gated> {
    const result = await this.run(task, 'gates', alone, {
      commit,
      gates: repositoryGates(this.board.state.gates.keys()),
      acceptanceSince: task < 0 ? undefined : since,
      worktree: worktreeForGates(),
      landsOn,
    });
    if (task !== FINAL) await this.baseline.weigh(result.reds);
    return result;
  }

  firstThatBinds(task: number, reds: Red[]): Red | undefined {
    const standings = this.standingsFor(task);
    return reds.find(
      ({ gate }) => gate.kind !== 'repository' || standings[gate.index] !== 'excused',
    );
  }

  /** A timeout, a kill or a missing command is the task's doing if the last green tree has none. */
  async settleDoubt({ task, worktree }: Case, { gate, diagnosis }: Red): Promise<GateDiagnosis> {
    const hasGreenTree = task !== FINAL && !(gate.kind === 'acceptance' && gate.task === task);
    if (diagnosis.class === 'code' || !diagnosis.doubt || !hasGreenTree) return diagnosis;

    const request = { commit: this.board.state.head, gates: this.upTo(gate), worktree: worktree() };
    const { reds } = await this.run(task, 'gates on the last green tree', true, request);
    const isSameGate = (red: Red): boolean => JSON.stringify(red.gate) === JSON.stringify(gate);
    return reds.some(isSameGate) || this.firstThatBinds(task, reds) ? diagnosis : { class: 'code' };
  }

  /** A gate with those that run before it, since it may need what they build. */
  private upTo(gate: Red['gate']): GateRef[] {
    const all = repositoryGates(this.board.state.gates.keys());
    if (gate.kind === 'setup') return [];
    return gate.kind === 'repository' ? all.slice(0, gate.index + 1) : [...all, gate];
  }

  /** The final check excuses nothing. */
  private standingsFor(task: number): Standing[] {
    return this.board.state.gates.map((standing) => (task === FINAL ? 'binds' : standing));
  }

  private async run(
    task: number,
    what: string,
    alone: boolean,
    request: Pick<GatesRequest, 'commit' | 'gates' | 'worktree' | 'acceptanceSince' | 'landsOn'>,
  ): Promise<Gated> {
    const result = await this.steps.gates(
      { ...request, task, standings: this.standingsFor(task) },
      {
        summary: `${this.board.nameOf(task)}: ${what}`,
        alone,
        onStart: (step) => this.board.update(task, { doing: { kind: 'gates', alone, step } }),
      },
    );
    this.board.update(task, { doing: { kind: 'queued' } });
    return result;
  }
}
