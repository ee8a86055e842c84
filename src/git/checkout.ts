// Moving the user's own checkout forward, without losing anything that is in it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { worktreeEnvironment } from '../processes/environment.js';
import { listFolder } from '../storage/files.js';
import type { Git } from './git.js';
import { GITLINK } from './submodules.js';

async function changesBetween(
  git: Git,
  from: string,
  to: string,
): Promise<{ file: string; before: string; after: string }[]> {
  const raw = await git.run(['diff-tree', '-r', '-z', '--no-renames', from, to]);
  return [...raw.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g)].map(
    ([, before = '', after = '', file = '']) => ({ file, before, after }),
  );
}

/** What a checkout holds that is in no commit, and that moving it from `from` to `to` would write over. */
export async function filesInTheWay(checkout: Git, from: string, to: string): Promise<string[]> {
  const [changes, dirty] = await Promise.all([
    changesBetween(checkout, from, to),
    checkout.list([
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '--untracked-files=all',
      '--ignore-submodules=all',
    ]),
  ]);
  const uncommitted = new Set(dirty.map((entry) => entry.slice(3)));
  const written = changes.filter(({ after }) => Number(after) !== 0 && after !== GITLINK);
  const overlaps = (a: string, b: string): boolean =>
    `${a}/`.startsWith(`${b}/`) || b.startsWith(`${a}/`);
  // Where a file takes a submodule's place, git deletes the submodule, with all that is in it.
  const isReplaced = (name: string): boolean =>
    listFolder(path.join(checkout.folder, name)).length > 0 &&
    written.some(({ file }) => overlaps(file, name));
  return changes.flatMap(({ file, before }) => {
    if (before === GITLINK && isReplaced(file)) return `submodule ${file}`;
    return uncommitted.has(file) ? `uncommitted ${file}` : [];
  });
}

export async function movedSubmodules(git: Git, from: string, to: string): Promise<string[]> {
  return (await changesBetween(git, from, to)).flatMap(({ file, after }) =>
    after === GITLINK ? file : [],
  );
}

/**
 * Gives git's reason if it will not. It has the user's own settings and environment, for sparse
 * checkouts and filters, and a process group of its own, so that Ctrl-C cannot stop it half-way.
 */
export async function fastForward(
  folder: string,
  env: NodeJS.ProcessEnv,
  commit: string,
): Promise<string | undefined> {
  const settings = ['-c', 'core.hooksPath=/dev/null', '-c', 'submodule.recurse=false'];
  // By default git overwrites an ignored file, and a stash that it applies again can conflict.
  const flags = [
    '--ff-only',
    '--no-squash',
    '--no-overwrite-ignore',
    '--no-autostash',
    '--no-verify-signatures',
  ];
  const child = spawn('git', [...settings, 'merge', ...flags, commit], {
    cwd: folder,
    env: worktreeEnvironment(env),
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [reason] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  return child.exitCode === 0 ? undefined : reason.trim() || 'It was stopped.';
}
