import fs from 'node:fs';
import path from 'node:path';
import { gitEnvironment } from '../processes/environment.js';
import type { GitResult } from '../processes/exec-git.js';
import { SERVICE_MARK } from '../processes/marks.js';
import { spawner } from '../processes/spawner.js';
import { readText } from '../storage/files.js';

const CONFIG = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  // Gates judge the whole tree, however little of it the user has checked out.
  'core.sparseCheckout': 'false',
  // Temporal remembers a commit through a power cut, so git has to as well.
  'core.fsync': 'committed,reference',
  'core.fsyncMethod': 'batch',
  'core.filesRefLockTimeout': '2000',
  // kept works in the git folder, which older versions of git take for a bare repository.
  'safe.bareRepository': 'all',
  'grep.patternType': 'basic',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'rerere.enabled': 'false',
  'submodule.recurse': 'false',
  'log.showSignature': 'false',
  'i18n.logOutputEncoding': 'UTF-8',
  'i18n.commitEncoding': 'UTF-8',
};

const SIGNING_MS = 60_000;
const OWN_REF_LOCK = /Unable to create '(.*\/refs\/(?:heads\/)?kept\/.*\.lock)': File exists/;
const HALF_ADDED = /failed to read (.*\bworktrees\/[^/]+\/commondir): /;

interface GitOptions {
  /** The folder is a worktree's root: if it is damaged, git must not look above it. */
  isTop?: boolean;
  /** Ends a command that prints nothing for this long. */
  idleMs?: number;
}

/** Runs git in one folder, with no hooks and no part of the environment that git does not need. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly folder: string,
    env: NodeJS.ProcessEnv,
    private readonly options: GitOptions = {},
  ) {
    this.env = {
      ...gitEnvironment(env),
      ...(options.isTop && { GIT_CEILING_DIRECTORIES: path.dirname(folder) }),
      ...(process.env[SERVICE_MARK] && { [SERVICE_MARK]: process.env[SERVICE_MARK] }),
      LC_ALL: 'C',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
    };
  }

  /** For commands that can wait for ever, on the network or on a passphrase. */
  limitedTo(idleMs: number): Git {
    return new Git(this.folder, this.env, { ...this.options, idleMs });
  }

  /** The command's output without its final newline. Throws unless it exits 0. */
  async run(args: string[], input?: string): Promise<string> {
    let result = await this.attempt(args, input);
    while (result.code !== 0 && this.mendCrash(result.stderr))
      result = await this.attempt(args, input);
    if (result.code !== 0) throw this.failure(args, result);
    return result.stdout;
  }

  /** For a command that ends each item with a NUL. */
  async list(args: string[]): Promise<string[]> {
    return (await this.run(args)).split('\0').filter(Boolean);
  }

  /** For a command whose exit code 1 is an answer. */
  async ask(args: string[]): Promise<GitResult> {
    const result = await this.attempt(args);
    if (result.code !== 0 && result.code !== 1) throw this.failure(args, result);
    return result;
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (
      older === newer || (await this.ask(['merge-base', '--is-ancestor', older, newer])).code === 0
    );
  }

  /** A file's text at a commit or tree; empty if it is not there. */
  async read(treeish: string, file: string): Promise<string> {
    return (await this.attempt(['cat-file', 'blob', `${treeish}:${file}`])).stdout;
  }

  commit(tree: string, parents: string[], message: string, signs = false): Promise<string> {
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    return signs
      ? this.limitedTo(SIGNING_MS).run([...args, '-S'], message)
      : this.run(args, message);
  }

  /** Merges two commits without touching any worktree. */
  async merge(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] | null }> {
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const result = await this.ask(args);
    const [tree, ...conflicts] = result.stdout.split('\0').filter(Boolean);
    if (!tree) throw this.failure(args, result);
    return { tree, conflicts: result.code === 0 ? null : conflicts };
  }

  attempt(args: string[], input?: string): Promise<GitResult> {
    const config = Object.entries(CONFIG).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
    const { folder: cwd, env, options } = this;
    return spawner.execGit({ args: [...config, ...args], cwd, env, input, idleMs: options.idleMs });
  }

  /** Gives whether the error was over something that a killed git left, and that is now mended. */
  private mendCrash(stderr: string): boolean {
    // git has waited for this lock for far longer than any live process holds it.
    const lock = OWN_REF_LOCK.exec(stderr)?.[1];
    if (lock) {
      fs.rmSync(lock);
      return true;
    }
    // While one worktree has this file empty, git can list or add none. It is the same for all.
    const name = HALF_ADDED.exec(stderr)?.[1];
    const file = name && path.resolve(this.folder, name);
    if (!file || readText(file) !== '') return false;
    fs.writeFileSync(file, '../..\n');
    return true;
  }

  private failure(args: string[], { code, stderr }: GitResult): Error {
    return new Error(
      `git ${args[0]} failed in ${this.folder}: ${stderr.slice(-600) || `exit ${code}`}`,
    );
  }
}
