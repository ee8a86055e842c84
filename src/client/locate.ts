import fs from 'node:fs';
import { NotFound } from '../errors.js';
import { findRepository, type Repository } from '../git/repository.js';
import { planPathIn, PlanFolder } from '../runs/plan-folder.js';
import { RunFolder } from '../runs/run-folder.js';
import { shellWord } from '../text.js';
import type { Caller } from './options.js';

export function latestRun(
  caller: Caller,
  repository: Repository,
  file: string,
): RunFolder | undefined {
  if (!caller.home.exists()) return undefined;
  const key = new PlanFolder(caller.home, repository, planPathIn(repository, file)).latest.read()
    ?.run;
  const folder = key === undefined ? undefined : new RunFolder(caller.home, key);
  return folder?.exists() ? folder : undefined;
}

/** The newest run of a plan file, or the newest with a workflow id. */
export async function locateRun(caller: Caller, name: string): Promise<RunFolder> {
  const file = caller.resolve(name);
  for (const folder of caller.foldersFor(name)) {
    const repository = await findRepository(folder, caller.env);
    const run = repository && latestRun(caller, repository, file);
    if (run) return run;
  }

  const startOf = (folder: RunFolder): number => folder.opened.read()?.opening.state.startedAt ?? 0;
  const withId = RunFolder.all(caller.home).filter(
    (folder) => folder.owner.read()?.workflowId === name && startOf(folder) > 0,
  );
  const [newest] = withId.sort((a, b) => startOf(b) - startOf(a));
  if (newest) return newest;

  throw new NotFound(
    fs.existsSync(file)
      ? `${name} has no run on this machine.\nStart one with: kept run ${shellWord(name)}`
      : `${name} is neither a plan file nor the id of a run on this machine.\nList the runs with: kept runs`,
  );
}
