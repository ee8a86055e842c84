import { readItem, readSpans, type Line } from './markdown.js';
import type { Problems } from './plan.js';

interface Command {
  line: number;
  text: string;
  /** What the plan says will happen. */
  expected: string;
}

const SHELLS = ['', 'sh', 'bash', 'shell', 'zsh', 'console'];
const RUN = /^(?:run|command)\s*:?\s*$/i;
const PASSES =
  /^\W*(?:$|(?:must |should |all )?(?:pass|succeed|exits? (?:with )?(?:code )?0|is green|green|ok\b))/i;
const FAILS =
  /^\W*(?:must |should |to )?(?:fail|red\b|non-?zero|exits? (?:with )?(?:code )?[1-9])/i;
const PLACEHOLDER = /(?:^|[\s=/])<[a-z][\w -]*>|^(?:tbd|\.\.\.|…)$/i;
const LEAVES_WORKTREE = /(?:^|[;&|(]\s*)(?:cd|pushd)\s+["']?(?:[/~]|\$\{?HOME)/m;
/** Lines that only make sense together with the ones around them. */
const SCRIPT =
  /^(?:cd|export|set|source|\.|if|for|while|case|pushd)\s|^\w+=\S*$|<<|[{(|&]$|^[^']*'[^']*$|^[^"]*"[^"]*$/;

/** The commands in an Acceptance field or a Validation Commands section that can serve as gates. */
export function readCommands(lines: Line[], problems: Problems): string[] {
  return findCommands(lines)
    .filter((command) => {
      const flaw = flawIn(command);
      if (flaw) problems.warn(command.line, `"${command.text}" ${flaw}, so it is not a gate.`);
      return !flaw;
    })
    .map((command) => command.text);
}

function findCommands(lines: Line[]): Command[] {
  const commands: Command[] = [];
  let latest: Command[] = [];
  let script: Line[] = [];
  let expectsOutput = false;

  for (const line of lines) {
    if (line.kind === 'code') {
      if (SHELLS.includes(line.fence.language) && !expectsOutput) script.push(line);
      continue;
    }
    const { rest } = readItem(line.text);
    const expected = /^\W{0,2}expect(?:ed|s)?\b[^:]{0,12}:(.*)/i.exec(rest)?.[1];
    if (expected !== undefined) for (const command of latest) command.expected = expected;
    if (line.kind !== 'fence' && rest) expectsOutput = expected !== undefined;

    const found = line.kind === 'fence' ? fromScript(script) : fromProse(rest, line.number);
    script = [];
    if (found.length > 0) latest = found;
    for (const command of found) commands.push(command);
  }
  return commands;
}

function fromProse(text: string, line: number): Command[] {
  const spans = readSpans(text);
  const unquoted = /^\W{0,2}(?:run|command)\W{0,2}:[*_]{0,2}\s*([^`]+)$/i.exec(text)?.[1];
  if (unquoted && looksLikeCommand(unquoted))
    return [{ line, text: unquoted.trim(), expected: '' }];

  const isIntroduced = spans[0]?.isCode === false && RUN.test(spans[0].text);
  const isLabelled =
    spans[0]?.isCode === false && /^(?!expect)[\p{L} -]{1,24}:\s*$/iu.test(spans[0].text);
  const rest = spans.slice(isIntroduced || isLabelled ? 1 : 0);
  const end = rest.findIndex(
    (span) => !span.isCode && !/^\s*(?:,|;|&&|,? ?(?:and|then|and then))\s*$/.test(span.text),
  );
  const quoted = (end < 0 ? rest : rest.slice(0, end)).filter((span) => span.isCode);
  const expected = end < 0 ? '' : (rest[end]?.text ?? '').replace(/^\W*expected:/i, '');

  // Criteria often open with a name in backticks, so without "Run:" the line has to read as a check.
  const readsAsCheck =
    (PASSES.test(expected) || FAILS.test(expected) || /^\s*[-–—(]/.test(expected)) &&
    quoted.every((span) => looksLikeCommand(span.text));
  if (!isIntroduced && !readsAsCheck) return [];
  return quoted.map((span) => ({ line, text: span.text.trim(), expected }));
}

function looksLikeCommand(text: string): boolean {
  return /^(?:[a-z][\w-]*|[A-Z_]+=\S*|[![]|\S*\/\S+)\s+\S|^\.\/\S+$|^(?:make|pytest|tox|rake|rspec|tsc|jest)$/.test(
    text,
  );
}

function fromScript(lines: Line[]): Command[] {
  const line = lines[0]?.number ?? 0;
  const all = lines.map(({ text }) => text.trim());
  const prompted = all.filter((text) => text.startsWith('$ ')).map((text) => text.slice(2));
  const statements = (prompted.length > 0 ? prompted : all)
    .join('\n')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((text) => text && !text.startsWith('#'));

  if (statements.length > 1 && statements.some((text) => SCRIPT.test(text))) {
    const whole = prompted.length > 0 ? prompted : lines.map(({ text }) => text);
    return [{ line, text: ['set -e', ...whole].join('\n'), expected: '' }];
  }
  return statements.map((text) => ({ line, text, expected: '' }));
}

function flawIn({ text, expected }: Command): string | undefined {
  const unquoted = text.replace(/'[^']*'|"[^"]*"/g, '');
  if (FAILS.test(expected)) return 'is meant to fail';
  if (PLACEHOLDER.test(unquoted)) return 'holds a placeholder';
  if (LEAVES_WORKTREE.test(text)) return 'would leave the worktree';
  return undefined;
}
