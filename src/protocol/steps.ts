// What a run asks of the machine that has its repository, and what it gets back.
import type { Lineup } from '../agents/lineup.js';
import type { GateDiagnosis } from '../failures/diagnosis.js';
import type { RungPolicy, Setback } from '../failures/rungs.js';
import type { Graph } from '../plan/schedule.js';
import type {
  EvidenceRef,
  FindingCounts,
  Role,
  RunState,
  Standing,
  TaskRecord,
  Work,
} from './run-state.js';
import type { Usage } from './usage.js';

export interface RunRequest {
  /** The plan file's absolute path. */
  plan: string;
  /** A folder of the repository; by default the plan's own. */
  repository?: string;
  /** The machine that has the repository; by default that of whichever worker answers. */
  host?: string;
  /** A snapshot that `kept run` has made. Without one, the repository has to be trusted. */
  snapshot?: string;
}

/** The workflow that a run's folder belongs to. */
export interface Owner {
  workflowId: string;
  /** The same across continue-as-new. */
  firstRunId: string;
  runId: string;
}

export interface Opening {
  state: RunState;
  graph: Graph;
  labels: { id: string; title: string }[];
  parallel: number;
  policy: Omit<RungPolicy, 'hasFallback'>;
  casting: Omit<Lineup, 'agents'>;
  budgetUsd?: number;
  hasTopic?: boolean;
  about: { plan: string; repository: string; branch: string };
}

export interface StepRef {
  run: string;
  step: number;
}

export interface TurnRequest extends StepRef {
  task: number;
  worktree: number;
  role: Role;
  /** Its position in the run's lineup. */
  agent: number;
  /** The agent starts over: in a new session, and from no earlier work. */
  isFresh?: boolean;
  /** The landed commit to work on. */
  onto: string;
  /** Earlier work to carry on from. */
  work?: Work;
  /** The red gate that a fixer is to mend. */
  evidence?: EvidenceRef;
  after?: 'nudge' | 'restart';
  /** How often the task's agent has been prompted to go on. */
  holds?: number;
}

export interface TurnResult {
  /** All of the task's work so far. */
  work?: Work;
  /** The agent says that the task needs no change, which its gates have yet to confirm. */
  isEmpty?: boolean;
  usage?: Usage;
  findings?: FindingCounts;
  setback?: Setback;
  evidence?: EvidenceRef;
}

export interface CandidateRequest extends StepRef {
  task: number;
  worktree: number;
  work: Work;
  onto: string;
}

export type CandidateResult = { commit: string } | { conflict: EvidenceRef };

export type GateRef =
  { kind: 'repository'; index: number } | { kind: 'acceptance'; task: number; index: number };

export interface GatesRequest extends StepRef {
  /** Whose step this is; `null` for the baseline. */
  task: number | null;
  worktree: number;
  commit: string;
  gates: GateRef[];
  /** Adds the Acceptance of every task that has a commit after this one, the candidate's own included. */
  acceptanceSince?: string;
  /** Of the repository's gates. After an excused one has failed, the others still run. */
  standings: Standing[];
  /** If every gate is green, the step also lands the commit on this one, which saves a hand-over. */
  landsOn?: string;
}

export interface Red {
  gate: GateRef | { kind: 'setup' };
  diagnosis: GateDiagnosis;
  evidence: EvidenceRef;
}

export interface GatesResult {
  /** The repository gates that passed. */
  green: number[];
  /** Whether any gate passed, an Acceptance included. */
  judged: boolean;
  reds: Red[];
  ranAll: boolean;
  landing?: LandResult;
}

export interface LandRequest extends StepRef {
  commit: string;
  onto: string;
}

/** If the user has committed to the branch, `head` takes that in instead of the candidate. */
export interface LandResult {
  head: string;
}

/** News of one task, for the run's topic. */
export interface Notice {
  run: string;
  task: number;
  record: TaskRecord;
  /** Its number in the run, and whether it is the last that the run allows itself. */
  number: number;
  isLast: boolean;
}

export interface RetryRequest {
  /** The task's id in the plan. */
  task: string;
  /** The user has left a note, so even finished work goes back to its agent. */
  hasNote?: boolean;
}
