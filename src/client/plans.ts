import { firstRepository } from '../git/repository.js';
import { criticalPath, rivalsOf } from '../plan/graph.js';
import type { PlanTask, Strictness } from '../plan/plan.js';
import { readProject } from '../runs/project.js';
import { Caller, type KeptOptions } from './options.js';

const SHOWN = [
  'id',
  'title',
  'line',
  'done',
  'wave',
  'dependsOn',
  'waitsFor',
  'waitsBecause',
  'files',
  'acceptance',
  'casting',
] as const;

type ShownTask = Pick<PlanTask, (typeof SHOWN)[number]>;

export interface PlanView {
  title: string;
  /** The repository's gates, which every task has to pass. */
  gates: string[];
  gatesFrom: string;
  setup: string | null;
  warnings: string[];
  /** The ids of the longest chain of tasks that are still to do. */
  criticalPath: string[];
  /** The ids of the tasks that no gate would judge. */
  ungated: string[];
  /** `sharesFilesWith` has the first tasks that only a common file keeps from running beside it. */
  tasks: (ShownTask & { sharesFilesWith: string[] })[];
}

/** How a plan is read. It runs nothing, and needs neither a repository nor the service. */
export async function describePlan(
  file: string,
  options: KeptOptions & { order?: Strictness } = {},
): Promise<PlanView> {
  const caller = new Caller(options);
  const absolute = caller.resolve(file);
  const repository = await firstRepository(caller.foldersFor(file), caller.env);
  const { plan, gates, gatesFrom, setup } = await readProject({
    file: absolute,
    shownAs: file,
    repository,
    env: caller.env,
    order: options.order,
  });
  const rivals = rivalsOf(plan.tasks);
  return {
    title: plan.title,
    gates,
    gatesFrom,
    setup,
    warnings: plan.warnings,
    criticalPath: criticalPath(plan.tasks),
    ungated: plan.tasks.flatMap(({ id, done, acceptance }) =>
      done || gates.length + acceptance.length > 0 ? [] : id,
    ),
    tasks: plan.tasks.map((task, position) => ({
      ...(Object.fromEntries(SHOWN.map((key) => [key, task[key]])) as ShownTask),
      sharesFilesWith: rivals[position] ?? [],
    })),
  };
}
