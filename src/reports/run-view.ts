// A run as users see it: what `kept run --json` prints, and all that a report is made from.
import type { Finding } from '../agents/verdict.js';
import type { Usage } from '../protocol/usage.js';
import type { Climbed, Reason } from '../failures/rungs.js';
import type { RunStatus, Standing, TaskStatus } from '../protocol/run-state.js';

export interface TaskView {
  id: string;
  title: string;
  state: TaskStatus;
  reason: Reason | null;
  detail: string | null;
  commit: string | null;
  /** What a running task is doing, in words. */
  step: string | null;
  /** The latest line from the command that it is running. */
  output: string | null;
  /** `null` for an agent that reports none. */
  usage: Usage | null;
  /** What its agent was not allowed to do. It is known once the run has ended. */
  denied: string[];
  /** Files that it changed beyond those that it lists, and tests that it deleted. Also known at the end. */
  unlisted: string[];
  deletedTests: string[];
  startedAt: string | null;
  endedAt: string | null;
  rungs: Climbed;
  /** It landed, but no gate could judge it. */
  unverified: boolean;
  /** The ref of work that has not landed. */
  work: string | null;
  evidence: {
    summary: string;
    command: string | null;
    output: string | null;
    log: string | null;
  } | null;
}

export interface RunView {
  /** The workflow id. */
  id: string;
  state: RunStatus;
  title: string;
  plan: string;
  repository: string;
  branch: string;
  /** The commit that holds everything that has landed. */
  head: string;
  /** Written when the run ends. */
  report: string;
  build: string;
  startedAt: string;
  endedAt: string | null;
  setup: string | null;
  gates: { command: string; standing: Standing }[];
  tasks: TaskView[];
  finalCheck: TaskView;
  /** `findings` are those that are still open. */
  review: { steps: TaskView[]; findings: Finding[] } | null;
  usage: Usage | null;
  /** What each agent may do, in words. */
  permissions: string[];
  /** Why the run failed, where no task is to blame. */
  error: string | null;
  warnings: string[];
}

/** The tasks, and whatever follows them in this run. */
export function allSteps(run: RunView): TaskView[] {
  const review =
    run.review?.steps.filter((step) => step.id !== 'review-fix' || step.startedAt) ?? [];
  return [...run.tasks, ...review, ...(run.gates.length > 0 ? [run.finalCheck] : [])];
}
