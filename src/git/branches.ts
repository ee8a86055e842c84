// The user's own branches, and the checkouts that they are in.
import path from 'node:path';
import { listFolder, readText } from '../storage/files.js';
import type { Git } from './git.js';

export async function currentBranch(git: Git): Promise<string | undefined> {
  const { stdout } = await git.ask(['symbolic-ref', '--quiet', 'HEAD']);
  return stdout.replace(/^refs\/heads\//, '') || undefined;
}

/** During a rebase a checkout is detached, but the branch is still the user's. */
export function rebasedIn(gitDir: string, branch: string): string | undefined {
  const linked = path.join(gitDir, 'worktrees');
  return [gitDir, ...listFolder(linked).map((name) => path.join(linked, name))].find((folder) =>
    ['rebase-merge', 'rebase-apply'].some(
      (kind) => readText(path.join(folder, kind, 'head-name'))?.trim() === `refs/heads/${branch}`,
    ),
  );
}

export interface Branch {
  commit: string;
  checkedOutIn: string | undefined;
}

export async function findBranch(git: Git, name: string): Promise<Branch | undefined> {
  const ref = `refs/heads/${name}`;
  const format = '--format=%(refname)%00%(objectname)%00%(worktreepath)';
  const rows = (await git.run(['for-each-ref', format, ref])).split('\n');
  const [, commit, folder] =
    rows.map((row) => row.split('\0')).find(([found]) => found === ref) ?? [];
  return commit ? { commit, checkedOutIn: folder || undefined } : undefined;
}

/** The remote that the user's own `git push` of this branch would go to. */
export async function pushRemoteOf(git: Git, branch: string): Promise<string | undefined> {
  const remotes = (await git.run(['remote'])).split('\n').filter(Boolean);
  for (const key of [
    `branch.${branch}.pushRemote`,
    'remote.pushDefault',
    `branch.${branch}.remote`,
  ]) {
    const { stdout } = await git.ask(['config', key]);
    if (remotes.includes(stdout)) return stdout;
  }
  return remotes.length === 1 ? remotes[0] : remotes.find((name) => name === 'origin');
}
