import type { TaskCasting } from './casting.js';
import { BadInput } from '../errors.js';

export const PLAN_LIMITS = { megabytes: 5, tasks: 2000, dependencies: 200_000 };

const MAX_WARNINGS = 200;

/** A title is what identifies a task across runs, so this one must not hold the task's number. */
export const UNTITLED = 'Untitled task';

/** An order that is stricter than the plan's own: one task at a time, or one wave at a time. */
export type Strictness = 'serial' | 'waves';

/**
 * Why a task waits: for its `declared` blockers alone, for an earlier `wave`, for the tasks above it in
 * `sequence`, for those above its `parallel` group, or because a stricter order was asked for.
 */
export type WaitReason = 'declared' | 'wave' | 'sequence' | 'parallel' | Strictness;

export interface PlanTask {
  id: string;
  title: string;
  /** The line of the task's heading. */
  line: number;
  /** The task's whole section, as written. */
  text: string;
  /** What the task asks for, without what renumbering, reordering or ticking would change. */
  substance: string;
  /** For its commit: the message that the plan gives it, and the prose that opens the task. */
  subject: string | null;
  summary: string;
  done: boolean;
  wave: number | null;
  /** The blockers that the plan declares. */
  dependsOn: string[];
  /** The tasks that kept waits for directly. What those wait for is not repeated. */
  waitsFor: string[];
  waitsBecause: WaitReason | null;
  /** Paths, folders and globs: those of its Files field, or else those that its list item mentions. */
  files: string[];
  hasFileList: boolean;
  /** Whether the task lists a file to create, modify or delete. */
  mustChange: boolean;
  acceptance: string[];
  casting: TaskCasting | null;
}

export interface Plan {
  title: string;
  /** Everything outside the tasks: the goal, the architecture, shared notes. */
  context: string;
  /** The plan's Validation Commands. */
  gates: string[];
  warnings: string[];
  tasks: PlanTask[];
}

/** Words the problems of one plan file, each with its place. */
export class Problems {
  private readonly found: [line: number, problem: string][] = [];

  constructor(readonly file: string) {}

  get count(): number {
    return this.found.length;
  }

  /** In the order of their lines. */
  get warnings(): string[] {
    const sorted = [...this.found].sort(([a], [b]) => a - b);
    const shown = sorted
      .slice(0, MAX_WARNINGS)
      .map(([line, problem]) => `${this.file}:${line}: ${problem}`);
    const more = sorted.length - shown.length;
    return more > 0 ? [...shown, `${this.file}: There are ${more} more warnings.`] : shown;
  }

  warn(line: number, problem: string): void {
    this.found.push([line, problem]);
  }

  error(line: number, problem: string, remedy: string): BadInput {
    return new BadInput(
      `${this.file}:${line}: ${problem}\n${remedy}, then check it with: kept plan ${this.file}`,
    );
  }
}
