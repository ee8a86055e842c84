import path from 'node:path';
import { shellWord } from '../text.js';
import { readItem, readSpans, type Line } from './markdown.js';
import type { Problems } from './plan.js';

interface Command {
  line: number;
  text: string;
  /** What the plan says will happen. */
  expected: string;
  /** It is mentioned, but not as something to run and judge by. */
  isAside?: boolean;
}

const SHELL_FENCE = /^(?:sh|bash|shell|zsh|console|shell-?session)\b/;
const EXPECTED =
  /^\W{0,2}(?:expect(?:ed|s)?|output|should (?:print|show|output)|esperado|attendu|erwartet|ожидае\S+|[预預]期|期[望待])(?![a-z])[^:：]{0,12}[:：](.*)/i;
const RUN =
  /^(?:(?:then|also|and) )?(?:run|command|ejecutar?|executar?|exécuter|ausführen|запусти\S*|运行|执行|実行|실행)(?![a-z])/i;
const PASSES =
  /^\W*$|^[^.]{0,30}\b(?:pass(?:es)?|succeeds?|exits? (?:with )?(?:code )?(?:0|cleanly)|green|clean|ok|(?:no|zero|0) (?:\w+ )?(?:errors|warnings|failures))\b/i;
const FAILS =
  /^\W*(?:must |should |to (?:\w+ ){0,2})?(?:fails?\b|red\b|non-?zero)|\bexits? (?:with )?(?:code )?[1-9]|^\s*(?:失[败敗]|fall[ao]|falha|échec)/i;
const FINDS_NOTHING =
  /^\W*(?:no (?:match|output|result|hit)|nothing|empty|(?:zero|0) (?:match|result|hit)|(?:(?:output|count) (?:is|=+) |returns? )?0\b)/i;
const PLACEHOLDER = /(?:^|[\s=/])<[a-z][\w -]{0,40}>|^(?:tbd|\.\.\.|…)$/i;
const CHANGES_FOLDER = /(?:^|[;&|(])[ \t]{0,8}(?:cd|pushd) +["']?([^\s"';&|)]+)/gm;
const STAYS_HERE = /^(?:-$|\$\{?PWD|\$\((?:git|pwd|mktemp))/;
const NAMES_OTHER_FOLDER =
  /\s(?:-C|--(?:prefix|cwd|dir|directory|manifest-path|project|root-?dir))[ =]["']?(?:[/~]|\.\.|\$\{?HOME)|\b(?:pytest|jest|vitest|rspec|tsc|eslint|go test|bun test)\b[^\n;&|]{0,200} ["']?(?:~|\/home|\/Users)\//;
/** A test plan in words, which some tools put in a code block. */
const SCENARIO =
  /^\s{0,20}(?:(?:Scenario|Feature|Tool|Steps|Preconditions)(?: [^:]{0,40})?:|(?:Given|When|Then) \w)/;
const EXPECTING_COMMENT =
  /(?:^|\s)# ?(?:(?:assert|expect\w*(?: \w+)?|should (?:return|show|print|be)):?|→|=>|(?=(?:should|must) fail))(.*)/i;
const COMMAND_LIKE =
  /^(?:[a-z][\w.-]*|[A-Z_]+=\S*|[![]|\.{0,2}\/\S+|\S+\.sh) +[^\s=]|^\.\/\S+$|^(?:make|pytest|tox|rake|rspec|tsc|jest)$/;
const ENGLISH = /\b(?:the|and|it|that|is|are|should|must|with|all|to)(?: |$)/;
/** Lines that only make sense together with the ones around them. */
const SCRIPT =
  /^(?:cd|export|set|source|\.|if|for|while|case|pushd)\s|^\w+=\S*$|<<|[{(|&]$|^[^']*'[^']*$|^[^"]*"[^"]*$/;

/**
 * The commands that can serve as gates, in an Acceptance or in Validation Commands. The latter hold
 * nothing but commands, which `isAllCommands` says. Any other command that is mentioned gets a warning.
 */
export function readCommands(lines: Line[], problems: Problems, isAllCommands: boolean): string[] {
  return findCommands(joinWrappedSpans(lines), isAllCommands)
    .filter((command) => {
      const flaw = flawIn(command);
      if (flaw)
        problems.warn(
          command.line,
          `"${command.text.slice(0, 200)}" ${flaw}, so it is not a gate.`,
        );
      return !flaw;
    })
    .map((command) => command.text);
}

function joinWrappedSpans(lines: Line[]): Line[] {
  const joined: Line[] = [];
  let isOpen = false;
  for (const line of lines) {
    const last = joined.at(-1);
    const continues: boolean = isOpen && line.kind === 'text' && !readItem(line.text).isItem;
    if (last && continues) last.text += ` ${line.text.trim()}`;
    else joined.push({ ...line });
    isOpen = line.kind === 'text' && continues !== (line.text.split('`').length % 2 === 0);
  }
  return joined;
}

function findCommands(lines: Line[], isAllCommands: boolean): Command[] {
  const commands: Command[] = [];
  let latest: Command[] = [];
  let script: Line[] = [];
  let announcesOutput = false;

  for (const line of lines) {
    if (line.kind === 'code') {
      const { language } = line.fence;
      if (!announcesOutput && (!language || SHELL_FENCE.test(language))) script.push(line);
      continue;
    }
    const { rest } = readItem(line.text);
    const expected = EXPECTED.exec(rest)?.[1];
    if (expected !== undefined) for (const command of latest) command.expected = expected;
    if (line.kind !== 'fence' && rest)
      announcesOutput = expected !== undefined && /^\W*$|:\W{0,2}$/.test(expected.slice(-80));

    const isProse = line.kind !== 'fence' && expected === undefined;
    const found = isProse ? fromProse(rest, line.number, isAllCommands) : fromScript(script);
    script = [];
    if (found.length > 0) latest = found;
    for (const command of found) commands.push(command);
  }
  return commands;
}

function fromProse(text: string, line: number, isAllCommands: boolean): Command[] {
  if (!text.includes('`')) {
    const [label = ''] = /^\W{0,2}(?:run|command)\W{0,2}:[*_]{0,2}/i.exec(text) ?? [];
    const [bare = '', expected = ''] = text
      .slice(label.length)
      .trim()
      .split(/ \(| [–—→] /, 2);
    const isCommand = (label || isAllCommands) && COMMAND_LIKE.test(bare) && !ENGLISH.test(bare);
    return isCommand ? [{ line, text: bare, expected }] : [];
  }

  const spans = readSpans(text);
  const lead = spans[0]?.isCode ? '' : (spans[0]?.text ?? '');
  const commands: Command[] = [];
  for (const [index, span] of spans.entries()) {
    const [before, after] = [spans[index - 1], spans[index + 1]].map((other) =>
      other?.isCode === false ? other.text : '',
    );
    if (/\bexpect/i.test(before ?? '') && commands.length > 0) break;
    const command = span.text.trim().replace(/^\$ +/, '');
    const previous = commands.at(-1);
    if (previous && span.isCode && /^\s*(?:in|from)\s*$/.test(before ?? '')) {
      previous.text = `cd ${shellWord(command)} && ${previous.text}`;
      continue;
    }
    const isNamed = commands.length === 0 && /^(?:run|command):?\s*$/i.test(before ?? '');
    if (!span.isCode || !(isNamed || COMMAND_LIKE.test(command))) continue;

    const expected = (after ?? '').replace(/^\W*expected:/i, '');
    if (previous && /^cd \S+$/.test(previous.text))
      Object.assign(previous, { text: `${previous.text} && ${command}`, expected });
    else commands.push({ line, text: command, expected });
  }

  // Criteria mention commands for many reasons, so without "Run" the line has to read as a check.
  const verdict = commands.at(-1)?.expected ?? '';
  const readsAsCheck = /^$|:\s*$/.test(lead) && (PASSES.test(verdict) || FAILS.test(verdict));
  const isAside = !isAllCommands && !RUN.test(lead) && !readsAsCheck;
  return commands.map((command) => ({ ...command, isAside }));
}

function fromScript(lines: Line[]): Command[] {
  const line = lines[0]?.number ?? 0;
  if (lines.some(({ text }) => SCENARIO.test(text))) return [];
  const all = lines
    .map(({ text }) => text.trim())
    .join('\n')
    .replaceAll('\\\n', '')
    .split('\n');
  const prompted = all.filter((text) => text.startsWith('$ ')).map((text) => text.slice(2));
  const statements = (prompted.length > 0 ? prompted : all).filter(
    (text) => text && !text.startsWith('#'),
  );

  if (statements.length > 1 && statements.some((text) => SCRIPT.test(text))) {
    const whole = prompted.length > 0 ? prompted : lines.map(({ text }) => text);
    const expected = all
      .map(expectationIn)
      .find((words) => FAILS.test(words) || FINDS_NOTHING.test(words));
    return [{ line, text: whole.join('\n').trim(), expected: expected ?? '' }];
  }
  if (prompted.length > 0)
    return statements.map((text) => ({ line, text, expected: expectationIn(text) }));

  // A comment after a command, on its line or the next, may say what it is to do.
  const commands: Command[] = [];
  for (const text of all.filter(Boolean)) {
    if (!text.startsWith('#')) commands.push({ line, text, expected: '' });
    const last = commands.at(-1);
    if (last) last.expected ||= expectationIn(text);
  }
  return commands;
}

function expectationIn(text: string): string {
  return EXPECTING_COMMENT.exec(text.slice(-300))?.[1] ?? '';
}

/** Whether it would judge some other checkout than the worktree. */
function leavesWorktree(text: string): boolean {
  let folder = '.';
  for (const [, target = ''] of text.matchAll(CHANGES_FOLDER)) {
    if (STAYS_HERE.test(target) || new RegExp(`\\b${target.replace(/\W/g, '')}=`).test(text))
      continue;
    folder = path.posix.join(folder, target);
    if (/^(?:[/~$]|[A-Z]:)/.test(target) || folder.startsWith('..')) return true;
  }
  return NAMES_OTHER_FOLDER.test(text);
}

function flawIn({ text, expected, isAside }: Command): string | undefined {
  if (isAside) return 'is not given as "Run: …"';
  if (FAILS.test(expected) && !/\bpass/i.test(expected)) return 'is meant to fail';
  if (
    /(?:^|[|\n] ?)(?:git )?(?:grep|rg) [^|]*$/.test(text.slice(-500)) &&
    !text.startsWith('!') &&
    FINDS_NOTHING.test(expected)
  )
    return 'fails when it finds nothing (start it with "! ")';
  if (PLACEHOLDER.test(text.replace(/'[^']*'|"[^"]*"/g, ''))) return 'holds a placeholder';
  if (leavesWorktree(text)) return 'would leave the worktree';
  return undefined;
}
