import type { TaskCasting } from './casting.js';
import { BadInput } from '../errors.js';

export const PLAN_LIMITS = { megabytes: 5, tasks: 2000, dependencies: 200_000 };

/** A title is what identifies a task across runs, so this one must not hold the task's number. */
export const UNTITLED = 'Untitled task';

export interface PlanTask {
  id: string;
  title: string;
  /** The line of the task's heading. */
  line: number;
  /** The task's whole section, as written. */
  text: string;
  /** What the task asks for, without what renumbering, reordering or ticking would change. */
  substance: string;
  done: boolean;
  wave: number | null;
  /** The blockers that the plan declares. */
  dependsOn: string[];
  /** The tasks that kept waits for directly. What those wait for is not repeated. */
  waitsFor: string[];
  files: string[];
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
  readonly warnings: string[] = [];

  constructor(readonly file: string) {}

  warn(line: number, problem: string): void {
    this.warnings.push(`${this.file}:${line}: ${problem}`);
  }

  error(line: number, problem: string, remedy: string): BadInput {
    return new BadInput(
      `${this.file}:${line}: ${problem}\n${remedy}, then check it with: kept plan ${this.file}`,
    );
  }
}
