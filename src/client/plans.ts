import path from 'node:path';
import { findRepository } from '../git/repository.js';
import type { PlanTask } from '../plan/plan.js';
import { readProject } from '../runs/project.js';
import { Caller, type KeptOptions } from './options.js';

export interface PlanView {
  title: string;
  /** The repository's gates, which every task has to pass. */
  gates: string[];
  gatesFrom: string;
  setup: string | null;
  warnings: string[];
  tasks: Pick<
    PlanTask,
    | 'id'
    | 'title'
    | 'line'
    | 'done'
    | 'wave'
    | 'dependsOn'
    | 'waitsFor'
    | 'files'
    | 'acceptance'
    | 'casting'
  >[];
}

/** How a plan is read. It runs nothing, and needs neither a repository nor the service. */
export async function describePlan(file: string, options: KeptOptions = {}): Promise<PlanView> {
  const caller = new Caller(options);
  const absolute = caller.resolve(file);
  const repository =
    (await findRepository(caller.folderFor(file), caller.env)) ??
    (await findRepository(path.dirname(absolute), caller.env));
  const { plan, gates, gatesFrom, setup } = await readProject(
    absolute,
    file,
    repository,
    caller.env,
  );
  return {
    title: plan.title,
    gates,
    gatesFrom,
    setup,
    warnings: plan.warnings,
    tasks: plan.tasks.map(
      ({ id, title, line, done, wave, dependsOn, waitsFor, files, acceptance, casting }) => ({
        id,
        title,
        line,
        done,
        wave,
        dependsOn,
        waitsFor,
        files,
        acceptance,
        casting,
      }),
    ),
  };
}
