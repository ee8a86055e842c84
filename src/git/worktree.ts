import fs from 'node:fs';
import path from 'node:path';
import { listFolder, makeFolder, readText, removeFolder, unlessMissing } from '../storage/files.js';
import { Git } from './git.js';
import { GITLINK, type Submodule, type Submodules } from './submodules.js';

export interface Change {
  file: string;
  /** git's letter: A, M, D or T. */
  status: string;
}

const MANY_FILES = 200;

/** A linked worktree of kept's own, always on a detached HEAD. */
export class Worktree {
  readonly git: Git;

  constructor(
    readonly folder: string,
    env: NodeJS.ProcessEnv,
    readonly submodules: Submodules,
  ) {
    this.git = new Git(folder, env, { isTop: true });
  }

  /** Registers the worktree, empty. git cannot add two at once, so the caller takes turns. */
  async add(repository: Git, commit: string): Promise<void> {
    await removeFolder(this.folder);
    makeFolder(path.dirname(this.folder));
    // Forced twice, it replaces what an interrupted attempt left registered and locked.
    await repository.run([
      'worktree',
      'add',
      '--force',
      '--force',
      '--detach',
      '--no-checkout',
      this.folder,
      commit,
    ]);
  }

  /** Makes the files those of `commit`. Ignored files stay, and so do the `local` paths. */
  async moveTo(commit: string, local: string[]): Promise<void> {
    for (const { path: top, git } of [
      { path: '', git: this.git },
      ...(await this.checkOut(commit)),
    ]) {
      const inside = local
        .map((file) => path.posix.relative(top, file))
        .filter((file) => !file.startsWith('../'));
      const spared = inside.flatMap((file) => ['-e', `/${file.replace(/[\\*?[ ]/g, '\\$&')}`]);
      await git.run(['clean', '-ffdq', ...spared]);
    }
  }

  /** Undoes changes to tracked files only. */
  async checkOut(commit: string): Promise<Submodule[]> {
    this.removeLocks();
    await this.git.run(['checkout', '--quiet', '--force', '--detach', commit, '--']);
    return this.submodules.checkOut();
  }

  /** Applies a commit's changes without committing them, and gives the files that conflict. */
  async apply(commit: string): Promise<string[]> {
    const { code, stderr } = await this.git.ask([
      'cherry-pick',
      '--no-commit',
      '--mainline',
      '1',
      commit,
    ]);
    const conflicts = code === 0 ? [] : await this.unmerged();
    if (code !== 0 && conflicts.length === 0)
      throw new Error(`git cherry-pick failed in ${this.folder}: ${stderr}`);
    await this.submodules.checkOut();
    return conflicts;
  }

  unmerged(): Promise<string[]> {
    return this.git.list(['diff-files', '-z', '--name-only', '--diff-filter=U']);
  }

  /** What git neither tracks nor ignores, in submodules too. */
  async untracked(): Promise<string[]> {
    const names = await untrackedIn(this.git);
    for (const { path: top, git } of await this.submodules.list())
      for (const name of await untrackedIn(git)) names.push(`${top}/${name}`);
    return names;
  }

  /** Those of these files that are here, but that git ignores. */
  async ignoredAmong(files: string[]): Promise<string[]> {
    const isHere = (file: string): boolean =>
      !/^(?:\/|\.\.)/.test(file) &&
      file.length < 1000 &&
      unlessMissing(() => fs.lstatSync(path.join(this.folder, file)).isFile()) === true;
    const pathspecs = files.filter(isHere).map((file) => `:(literal)${file}`);
    if (pathspecs.length === 0) return [];
    return this.git.list([
      'ls-files',
      '-z',
      '--others',
      '--ignored',
      '--exclude-standard',
      '--',
      ...pathspecs,
    ]);
  }

  /** A sandbox that is killed leaves the empty, read-only files that it had mounted things on. */
  async removePlaceholders(): Promise<void> {
    for (const file of await this.git.list(['ls-files', '-z', '--others', '--exclude-standard'])) {
      const stat = fs.lstatSync(path.join(this.folder, file), { throwIfNoEntry: false });
      if (stat?.isFile() && stat.size === 0 && (stat.mode & 0o222) === 0)
        fs.rmSync(path.join(this.folder, file));
    }
  }

  /** Stages everything in the worktree, committed or not, and tells how it differs from `base`. */
  async stageAll(base: string): Promise<{ changes: Change[]; tree: string }> {
    this.removeLocks();
    const { code } = await this.git.attempt(['add', '--all']);
    const [changes, tree] = await Promise.all([
      this.stagedSince(base),
      code === 0 && this.stagedTree(),
    ]);
    const links = changes.filter((change) => change.isNewLink).map((change) => change.file);
    if (tree && links.length === 0) return { changes, tree };

    await this.flattenNestedRepositories(links);
    await this.git.run(['add', '--all']);
    return { changes: await this.stagedSince(base), tree: await this.stagedTree() };
  }

  stagedTree(): Promise<string> {
    return this.git.run(['write-tree']);
  }

  /** git would record a nested repository as a link to nowhere, and none of its files. */
  private async flattenNestedRepositories(links: string[]): Promise<void> {
    const modules = readText(path.join(this.folder, '.gitmodules')) ?? '';
    const isSubmodule = (folder: string): boolean =>
      modules.split('\n').some((line) => line.trim() === `path = ${folder}`);
    for (const link of links.filter((folder) => !isSubmodule(folder))) {
      await this.git.run(['update-index', '--force-remove', '--', link]);
    }
    for (;;) {
      const others = await this.git.list(['ls-files', '-z', '--others', '--exclude-standard']);
      const nested = others.filter((file) => file.endsWith('/'));
      if (nested.length === 0) return;
      for (const folder of nested)
        await fs.promises.rm(path.join(this.folder, folder, '.git'), { recursive: true });
    }
  }

  async stagedSince(base: string): Promise<(Change & { isNewLink: boolean })[]> {
    const fields = await this.git.list([
      'diff-index',
      '--cached',
      '-z',
      '--no-renames',
      base,
      '--',
    ]);
    return Array.from({ length: fields.length / 2 }, (_, index) => {
      const [oldMode, newMode, , , status = ''] = (fields[index * 2] ?? '').slice(1).split(' ');
      return {
        file: fields[index * 2 + 1] ?? '',
        status,
        isNewLink: newMode === GITLINK && oldMode !== GITLINK,
      };
    });
  }

  /** Stages these paths as they are in `commit`, whatever the worktree holds. */
  async unstage(files: string[], commit: string): Promise<void> {
    if (files.length === 0) return;
    const pathspecs = files.map((file) => `:(literal)${file}\0`).join('');
    await this.git.run(
      ['reset', '--quiet', commit, '--pathspec-from-file=-', '--pathspec-file-nul'],
      pathspecs,
    );
  }

  /** Nothing else runs here while kept does, so any lock is one that a killed process left. */
  private removeLocks(): void {
    const gitDir = readText(path.join(this.folder, '.git'))?.replace('gitdir: ', '').trim();
    if (!gitDir) return;
    for (const name of listFolder(path.resolve(this.folder, gitDir))) {
      if (name.endsWith('.lock'))
        fs.rmSync(path.resolve(this.folder, gitDir, name), { force: true });
    }
  }
}

/** A folder of many files, like an installed dependency, is named whole. */
async function untrackedIn(git: Git): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--exclude-standard'];
  const files = await git.list(args);
  const tops =
    files.length > MANY_FILES
      ? await git.list([...args, '--directory', '--no-empty-directory'])
      : files;
  const names = tops.flatMap((top) => {
    const inside = top.endsWith('/') ? files.filter((file) => file.startsWith(top)) : [top];
    return inside.length > MANY_FILES ? top : inside;
  });
  return names.map((name) => name.replace(/\/$/, ''));
}

/** Deletes the worktrees under a folder, also those whose files are gone. The user's own are not pruned. */
export async function removeWorktrees(
  gitDir: string,
  isDoomed: (folder: string) => boolean,
): Promise<void> {
  const registry = path.join(gitDir, 'worktrees');
  const remove = async (name: string): Promise<void> => {
    const link = readText(path.join(registry, name, 'gitdir'))?.trim();
    const folder = link && path.dirname(path.resolve(registry, name, link));
    if (!folder || !isDoomed(folder)) return;
    await removeFolder(path.join(registry, name));
    await removeFolder(folder);
  };
  await Promise.all(listFolder(registry).map(remove));
}
