// Changes that would let a task pass by changing its judge.
import path from 'node:path';
import picomatch from 'picomatch';
import type { Git } from '../git/git.js';
import type { Change } from '../git/worktree.js';
import { scriptsOf } from './gate-scripts.js';

export interface Guarded {
  gates: string[];
  protect: string[];
  /** A task may change a gate's script if its text names the file. */
  taskText: string;
}

const TEST_FILE =
  /(?:^|\/)(?:tests?|__tests__|specs?)\/|[._-](?:test|spec)s?\.\w+$|(?:^|\/)test_[^/]*$|Tests?\.\w+$/;

export function isTestFile(file: string): boolean {
  return TEST_FILE.test(file);
}

/** Each entry is a path or a glob, and covers what is under it. One that starts with `!` is an exception. */
export function protectedBy(entries: string[]): (file: string) => boolean {
  const matcher = (list: string[]): ((file: string) => boolean) => {
    const matches = picomatch(
      list.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
    return (file) =>
      matches(file) ||
      list.some((entry) => `${file}/`.startsWith(`${entry.replace(/\/\*\*$/, '')}/`));
  };
  const isListed = matcher(entries.filter((entry) => !entry.startsWith('!')));
  const isExcepted = matcher(
    entries.flatMap((entry) => (entry.startsWith('!') ? entry.slice(1) : [])),
  );
  return (file) => isListed(file) && !isExcepted(file);
}

/** One line for each forbidden change from `base` to `tree`. */
export async function findViolations(
  git: Git,
  base: string,
  tree: string,
  changes: Change[],
  guarded: Guarded,
): Promise<string[]> {
  const isProtected = protectedBy(guarded.protect);
  const violations = changes.flatMap(({ file, status }) =>
    isProtected(file) ? `${file} is protected. ${status === 'A' ? 'Remove' : 'Restore'} it.` : [],
  );

  const edited = new Set(changes.filter(({ status }) => status !== 'A').map(({ file }) => file));
  if (edited.size === 0) return violations;
  for (const gate of guarded.gates) {
    for (const { file, extract } of await scriptsOf(gate, (name) => git.read(base, name))) {
      if (!edited.has(file) || guarded.taskText.includes(path.posix.basename(file))) continue;
      if (extract) {
        const [before, after] = [
          extract(await git.read(base, file)),
          extract(await git.read(tree, file)),
        ];
        if (!before || before === after) continue;
      }
      violations.push(
        `${file} holds the script that the gate "${gate}" runs. Restore that script.`,
      );
    }
  }
  return violations;
}
