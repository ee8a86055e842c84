import fs from 'node:fs';
import which from 'which';
import { BadInput } from '../errors.js';
import { NO_TESTS, type ProjectFiles } from '../settings/conventions.js';
import { Git } from './git.js';

export interface Repository {
  /** The top of the user's checkout. */
  root: string;
  /** Shared by all of the repository's worktrees, and so its identity. */
  gitDir: string;
}

export async function findRepository(
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<Repository | undefined> {
  if (!fs.existsSync(folder) || !which.sync('git', { path: env['PATH'], nothrow: true }))
    return undefined;
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const { code, stdout, stderr } = await new Git(folder, env).attempt(args);
  if (code !== 0 && !/not a git repository|must be run in a work tree/.test(stderr))
    throw new BadInput(stderr);
  const [root, gitDir] = stdout.split('\n').slice(-2);
  return code === 0 && root && gitDir
    ? { root, gitDir: fs.realpathSync.native(gitDir) }
    : undefined;
}

/** That of the first folder that is in one. */
export async function firstRepository(
  folders: string[],
  env: NodeJS.ProcessEnv,
): Promise<Repository | undefined> {
  for (const folder of folders) {
    const repository = await findRepository(folder, env);
    if (repository) return repository;
  }
  return undefined;
}

export async function requireRepository(
  within: string | string[],
  env: NodeJS.ProcessEnv,
): Promise<Repository> {
  const folders = [within].flat();
  const repository = await firstRepository(folders, env);
  if (repository) return repository;
  if (!which.sync('git', { path: env['PATH'], nothrow: true })) {
    throw new BadInput('There is no git on PATH.\nInstall git 2.38 or later.');
  }
  throw new BadInput(
    `${folders[0]} is not in a git repository.\nGo to the project's checkout, or make one with: git init && git add -A && git commit`,
  );
}

export async function headOf(git: Git): Promise<string | undefined> {
  return (await git.ask(['rev-parse', '--quiet', '--verify', 'HEAD^{commit}'])).stdout || undefined;
}

/** Gives its version. */
export async function requireRecentGit(git: Git): Promise<string> {
  const version = await git.run(['version']);
  const [major = 0, minor = 0] = (/\d+\.\d+/.exec(version)?.[0] ?? '').split('.').map(Number);
  if (major < 2 || (major === 2 && minor < 38)) {
    throw new BadInput(
      `This is ${version}, which cannot merge without a checkout.\nInstall git 2.38 or later.`,
    );
  }
  return version;
}

/** Checks that kept can branch from this checkout, and gives the commit that it is on. */
export async function requireHead(git: Git): Promise<string> {
  const [head] = await Promise.all([headOf(git), requireRecentGit(git)]);
  if (!head) {
    throw new BadInput(
      `${git.folder} has no commits, so there is nothing to branch from.\nMake one with: git add -A && git commit`,
    );
  }
  return head;
}

export async function filesAt(git: Git, commit: string): Promise<ProjectFiles> {
  return {
    names: await git.list(['ls-tree', '-z', '--name-only', commit]),
    read: (name) => git.read(commit, name),
    hasNestedTestScript: async () => {
      const args = [
        'grep',
        '-h',
        '-E',
        '"test"[[:space:]]*:[[:space:]]*"',
        commit,
        '--',
        ':(glob)*/**/package.json',
      ];
      const lines = (await git.ask(args)).stdout.split('\n');
      return lines.some((line) => line && !line.includes(NO_TESTS));
    },
  };
}

export async function isTracked(git: Git, file: string): Promise<boolean> {
  return (await git.attempt(['ls-files', '--error-unmatch', '--', `:(literal)${file}`])).code === 0;
}

/** Files with changes that are not committed, and files and folders that git has not been given. */
export function uncommittedFiles(git: Git): Promise<string[]> {
  return git
    .list(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal'])
    .then((entries) => entries.map((entry) => entry.slice(3)));
}
