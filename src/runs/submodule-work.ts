import fs from 'node:fs';
import path from 'node:path';
import type { Change } from '../git/worktree.js';
import type { TurnRequest } from '../protocol/steps.js';
import { makeFolder } from '../storage/files.js';
import type { ActiveRun } from './active-run.js';
import { slugOf } from './plan-folder.js';
import type { Workspace } from './workspace.js';

/**
 * Work inside a submodule belongs to another repository: the gates would see it, but it cannot land.
 * This saves it as a patch, unstages any link to a commit of the agent's, and gives a line for each.
 */
export async function setAsideSubmoduleWork(
  run: ActiveRun,
  workspace: Workspace,
  turn: TurnRequest,
  isLocal: (change: Change) => boolean,
): Promise<string[]> {
  const violations: string[] = [];
  for (const submodule of await workspace.submodules.list()) {
    const { git, path: name } = submodule;
    const recorded = (
      await run.git.attempt(['rev-parse', '--verify', '--quiet', `${turn.onto}:${name}`])
    ).stdout;
    const isOwn =
      recorded !== (await git.run(['rev-parse', 'HEAD'])) &&
      !(await workspace.submodules.isPublished(submodule));
    const edits = (
      await git.list(['status', '--porcelain', '-z', '--no-renames', '--ignore-submodules=all'])
    )
      .map((entry) => ({
        file: `${name}/${entry.slice(3)}`.replace(/\/$/, ''),
        status: entry.startsWith('??') ? 'A' : 'M',
      }))
      .filter((change) => !isLocal(change));
    if (!isOwn && edits.length === 0) continue;

    const patch = path.join(
      makeFolder(path.join(run.folder.plan.path, 'patches')),
      `${run.folder.key}-${turn.step}-${slugOf(name, 'submodule')}.patch`,
    );
    await git.run(['add', '--all']);
    const diff = await git.run([
      'diff-index',
      '--cached',
      '--binary',
      '--patch',
      (isOwn && recorded) || 'HEAD',
      '--',
    ]);
    fs.writeFileSync(patch, `${diff}\n`);
    if (isOwn) await workspace.unstage([name], turn.onto);
    violations.push(
      `${name} is a submodule, so changes inside it cannot land. They are saved in ${patch}. Do the task without them, or say that you are blocked.`,
    );
  }
  return violations;
}
