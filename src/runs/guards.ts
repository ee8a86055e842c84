// Changes that would let a task pass by changing its judge.
import path from 'node:path';
import picomatch from 'picomatch';
import type { Git } from '../git/git.js';
import type { Change } from '../git/worktree.js';
import { parseManifest } from '../settings/conventions.js';

export interface Guarded {
  gates: string[];
  protect: string[];
  /** A task may change a gate's script if its text names the file. */
  taskText: string;
}

interface GateScript {
  file: string;
  /** The part of the file that the gate runs, where that is not all of it. */
  extract?: (text: string) => string;
}

const TEST_FILE =
  /(?:^|\/)(?:tests?|__tests__|specs?)\/|[._-](?:test|spec)s?\.\w+$|(?:^|\/)test_[^/]*$|Tests?\.\w+$/;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|python[\d.]*|ruby|perl)$/;

export function isTestFile(file: string): boolean {
  return TEST_FILE.test(file);
}

/** One line for each forbidden change from `base` to `tree`. */
export async function findViolations(
  git: Git,
  base: string,
  tree: string,
  changes: Change[],
  guarded: Guarded,
): Promise<string[]> {
  const isProtected = picomatch(
    guarded.protect.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  const violations = changes
    .filter(({ file }) => isProtected(file))
    .map(({ file }) => `${file} is protected. Restore it.`);

  const edited = new Set(changes.filter(({ status }) => status !== 'A').map(({ file }) => file));
  for (const gate of guarded.gates) {
    for (const { file, extract } of scriptsOf(gate)) {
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

export function scriptsOf(gate: string): GateScript[] {
  return gate.split(/&&|\|\||[;|\n]/).flatMap((command): GateScript[] => {
    const words = (command.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
      word.replace(/^["']|["']$/g, ''),
    );
    const [program = '', ...args] = words.filter((word) => !/^\w+=/.test(word));
    const operands = args.filter((word) => !word.startsWith('-'));

    if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) {
      const name = operands.find((word) => !/^run(?:-script)?$/.test(word)) ?? '';
      return [
        {
          file: 'package.json',
          extract: (text) => packageScript(text, name === 't' ? 'test' : name),
        },
      ];
    }
    if (program === 'make') {
      return (operands.length > 0 ? operands : ['']).map((target) => ({
        file: 'Makefile',
        extract: (text) => makeRule(text, target),
      }));
    }
    const runsFile =
      INTERPRETER.test(program) && !args.some((word) => /^(?:--test|-m|-c)$/.test(word));
    const file = runsFile ? operands[0] : program.includes('/') ? program : undefined;
    return file ? [{ file: path.posix.normalize(file) }] : [];
  });
}

/** A package script together with its hooks and the scripts that it calls. */
function packageScript(manifest: string, name: string): string {
  const scripts = parseManifest(manifest).scripts ?? {};
  const names = new Set([name]);
  const bodies: string[] = [];
  for (const current of names) {
    for (const body of [`pre${current}`, current, `post${current}`].map((key) => scripts[key])) {
      if (typeof body !== 'string') continue;
      bodies.push(body);
      for (const [, called = ''] of body.matchAll(
        /\b(?:npm|pnpm|yarn|bun) (?:run |-\S+ )*([\w:.-]+)/g,
      ))
        names.add(called);
    }
  }
  return bodies.join('\n');
}

/** A target's rule, or with no target the whole file. */
function makeRule(makefile: string, target: string): string {
  if (!target) return makefile;
  return makefile
    .split(/\n(?=[^\t\n])/)
    .filter((rule) => rule.split(':', 1)[0]?.split(/\s+/).includes(target))
    .join('\n')
    .trim();
}
