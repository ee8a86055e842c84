// Which of a repository's files a gate's command runs.
import path from 'node:path';
import { parseManifest } from '../settings/conventions.js';

export interface GateScript {
  file: string;
  /** The part of the file that the gate runs, where that is not all of it. */
  extract?: (text: string) => string;
}

const SHELL = /^(?:ba|z|da)?sh$/;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|python[\d.]*|ruby|perl)$/;
/** What can stand before the program: assignments, and commands that only run another. */
const PREAMBLE = /^(?:\w+=.*|env|time|timeout|nice|exec|xvfb-run|cross-env|[\d.]+[smh]?|-.*)$/;
const FOLDER_OPTION = /^(?:-C|--prefix|--dir|--cwd|--directory)$/;

/** Also the shell scripts that a package script or a make rule starts. `read` gives a file's text. */
export async function scriptsOf(
  gate: string,
  read: (file: string) => Promise<string>,
): Promise<GateScript[]> {
  const direct = scriptsIn(gate, '.', INTERPRETER);
  const indirect: GateScript[] = [];
  for (const { file, extract } of direct) {
    if (extract)
      indirect.push(...scriptsIn(extract(await read(file)), path.posix.dirname(file), SHELL));
  }
  // A package script already stands for the package scripts that it calls.
  return [
    ...direct,
    ...indirect.filter(({ file }) => !direct.some((script) => script.file === file)),
  ];
}

function scriptsIn(commands: string, start: string, interpreter: RegExp): GateScript[] {
  let current = start;
  return commands.split(/&&|\|\||[;|\n()]/).flatMap((command): GateScript[] => {
    const words = (command.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
      word.replace(/^["'@]|["']$/g, ''),
    );
    const [program = '', ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !PREAMBLE.test(word)),
      ),
    );
    const isValue = (index: number): boolean =>
      FOLDER_OPTION.test(args[index - 1] ?? '') || /^-\w*o$/.test(args[index - 1] ?? '');
    const operands = args.filter((word, index) => !/^-|^\w+=/.test(word) && !isValue(index));
    const folder = path.posix.join(
      current,
      args.find((_, index) => FOLDER_OPTION.test(args[index - 1] ?? '')) ?? '.',
    );

    if (program === 'cd') current = path.posix.join(current, operands[0] ?? '.');
    if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) {
      const name = operands.find((word) => !/^run(?:-script)?$/.test(word)) ?? '';
      return [
        {
          file: path.posix.join(folder, 'package.json'),
          extract: (text) => packageScript(text, name === 't' ? 'test' : name),
        },
      ];
    }
    if (program === 'make') {
      const file = path.posix.join(folder, 'Makefile');
      return (operands.length > 0 ? operands : ['']).map((target) => ({
        file,
        extract: (text) => makeRule(text, target),
      }));
    }
    const runsFile =
      interpreter.test(program) && !args.some((word) => /^(?:--test|-m|-c)$/.test(word));
    const file = runsFile ? operands[0] : program.includes('/') ? program : undefined;
    return file ? [{ file: path.posix.join(current, file) }] : [];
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
