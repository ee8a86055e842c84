// Reading code fences as their author meant them. CommonMark knows neither a fence inside another of
// the same length nor one that was never closed, and in both cases it takes the next tasks for code.
import { canonical, compareIds, readNumberLabel, readTaskLabel } from './labels.js';
import { markBlocks, plainText, readItem, readLines, type Line } from './markdown.js';
import { PLAN_LIMITS, type Problems } from './plan.js';

interface Mark {
  line: number;
  indent: number;
  marker: string;
  language: string;
}

/** A line that would start a task if no fence held it. */
interface Candidate {
  line: Line;
  /** Empty for a plain checkbox. */
  id: string;
  /** Its heading's marks or its indentation, which the tasks of one plan have in common. */
  depth: string;
}

const MARK = /^([\s>]*(?:[-*+] +|\d+\. +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const HOLDS_MARKDOWN = /^(?:markdown|mdx?)\b/;

/** The lines of a plan. A task that a broken fence would hide is recovered, with a warning. */
export function readPlanLines(source: string, problems: Problems): Line[] {
  const strict = readLines(source);
  const marks = strict.flatMap((line) => markOn(line) ?? []);
  if (marks.length === 0) return strict;

  const recovered = findTasks(candidatesIn(strict), marks, problems);
  const needsRepair = strict.some((line) => line.kind === 'fence' && line.fence.broken);
  if (!needsRepair && recovered.every(({ line }) => line.kind !== 'code')) return strict;

  for (const { line, id } of recovered) {
    if (line.kind !== 'code') continue;
    problems.warn(
      line.number,
      `${id ? `Task ${id}` : 'This checkbox'} is read as a task, though the code fence of line ${line.fence.line} hides it. Close that fence; one that holds other fences needs four backticks.`,
    );
  }
  const starts = [1, ...recovered.map(({ line }) => line.number)];
  return starts.flatMap((start, index) =>
    readPart(strict.slice(start - 1, (starts[index + 1] ?? Infinity) - 1)),
  );
}

function markOn({ number, text }: Line): Mark | undefined {
  const [, lead = '', marker, info = ''] = MARK.exec(text.slice(0, 300)) ?? [];
  if (!marker) return undefined;
  return { line: number, indent: lead.length, marker, language: info.trim().toLowerCase() };
}

/** Takes in the next mark. Inside a fence, one with a language opens another, and a bare one closes. */
function advance(open: Mark[], mark: Mark): void {
  const inner = open.at(-1);
  if (inner && (!mark.marker.startsWith(inner.marker) || mark.indent >= inner.indent + 4)) return;
  if (inner && !mark.language) open.pop();
  else open.push(mark);
}

/** Reads the lines from one task to the next. As far as their fences pair up, the inner ones are only text. */
function readPart(lines: Line[]): Line[] {
  const open: Mark[] = [];
  const masked = lines.map((line) => {
    const mark = markOn(line);
    if (!mark) return line.text;
    const before = open.length;
    advance(open, mark);
    return before > 0 && open.length > 0 ? line.text.replace(mark.marker, 'x') : line.text;
  });
  const unpaired = open[0]?.line ?? Infinity;
  return markBlocks(
    lines,
    lines.map(({ number, text }, index) => (number < unpaired ? (masked[index] ?? text) : text)),
  );
}

function candidatesIn(lines: Line[]): Candidate[] {
  const headings = lines.flatMap((line) => {
    const [, depth, title = ''] = /^ {0,3}(#{1,6})([^#].{0,200})/.exec(line.text) ?? [];
    const id = depth && readTaskLabel(plainText(title))?.id;
    return depth && id ? { line, id, depth } : [];
  });
  if (headings.length > 0) return headings;
  return lines.flatMap((line) => {
    const { box, rest } = readItem(line.text);
    if (box === undefined || /^\s/.test(line.text)) return [];
    const text = plainText(rest.slice(0, 200));
    return { line, id: (readTaskLabel(text) ?? readNumberLabel(text))?.id ?? '', depth: '' };
  });
}

/** Tells the tasks from the examples. Each task ends whatever fence is still open above it. */
function findTasks(candidates: Candidate[], marks: Mark[], problems: Problems): Candidate[] {
  const visible = candidates.filter(({ line }) => line.kind !== 'code');
  const lastSeen = new Map(visible.map(({ id, line }) => [canonical(id), line.number]));
  const tasks: Candidate[] = [];
  const known = new Set<string>();
  /** Fences that repeat a task's id, and so quote a plan. */
  const quoting = new Set<Mark>();
  let open: Mark[] = [];
  let next = 0;
  let doubts = 0;

  for (const candidate of candidates) {
    const { line, id, depth } = candidate;
    for (let mark; (mark = marks[next]) && mark.line < line.number; next++) advance(open, mark);
    if (line.kind === 'comment') continue;
    const [outer] = open;
    const previous = tasks.at(-1);

    if (outer && id) {
      const isRepeat = known.has(canonical(id)) || (lastSeen.get(canonical(id)) ?? 0) > line.number;
      if (isRepeat) quoting.add(outer);
      if (
        isRepeat ||
        (line.kind === 'code' && depth !== (previous ?? visible[0] ?? candidate).depth)
      )
        continue;
    }
    if (outer) {
      if (++doubts > 2 * PLAN_LIMITS.tasks)
        throw problems.error(line.number, 'The code fences hold too many tasks.', 'Remove some');
      const ahead = lookAhead(open, marks, next);
      const following = candidates.find(
        (other) => other.line.number > ahead.closesAt && other.depth === depth,
      );
      const verdict = judge(candidate, {
        ...ahead,
        isExample: HOLDS_MARKDOWN.test(outer.language) || outer.marker.length > 3,
        quotes: quoting.has(outer),
        fillsGap: isBetween(previous?.id, id, following?.id),
      });
      if (verdict === 'doubtful')
        problems.warn(
          line.number,
          `Task ${id} is read as an example, since the code fence of line ${outer.line} holds it. If it is a task, close that fence above it.`,
        );
      if (verdict !== 'task') continue;
    }
    open = [];
    tasks.push(candidate);
    known.add(canonical(id));
  }
  return tasks;
}

interface Ahead {
  /** The line where the outermost open fence ends, if it ever does. */
  closesAt: number;
  /** Whether every fence from here on has its end. */
  pairsUp: boolean;
  nests: boolean;
}

function lookAhead(openNow: Mark[], marks: Mark[], from: number): Ahead {
  const open = [...openNow];
  let closesAt = Infinity;
  let nests = open.length > 1;
  for (let index = from, mark; (mark = marks[index]); index++) {
    advance(open, mark);
    if (closesAt < Infinity) continue;
    if (open.length === 0) closesAt = mark.line;
    nests ||= open.length > 1;
  }
  return { closesAt, pairsUp: open.length === 0, nests };
}

/** For a fenced line whose id no other task has. */
function judge(
  { id, line }: Candidate,
  fence: Ahead & { isExample: boolean; quotes: boolean; fillsGap: boolean },
): 'task' | 'example' | 'doubtful' {
  if (fence.closesAt === Infinity) return 'task';
  if (!id) return line.kind === 'code' || fence.isExample ? 'example' : 'task';
  if (fence.quotes) return fence.fillsGap ? 'doubtful' : 'example';
  if (fence.isExample && fence.pairsUp) return fence.fillsGap ? 'doubtful' : 'example';
  if (fence.fillsGap) return 'task';
  if (fence.isExample) return 'doubtful';
  return !fence.pairsUp || fence.nests ? 'task' : 'example';
}

function isBetween(before: string | undefined, id: string, after: string | undefined): boolean {
  if (!before || !after) return false;
  const isBefore = (a: string, b: string): boolean => compareIds(canonical(a), canonical(b)) < 0;
  return isBefore(before, id) && isBefore(id, after);
}
