import { isFieldHeading } from './fields.js';
import { plainText, type Line } from './markdown.js';
import { UNTITLED, type Problems } from './plan.js';

/** An id as plans write it: 2, 3a, 1.1, T5, F1. */
export const ID = String.raw`[a-z]{0,2}\d{1,6}(?:\.\d{1,4}){0,4}[a-z]?`;

/** What may stand before the word "Task": a mark, a number, a tag, a wave, or a word such as "Optional". */
const PREFIX = String.raw`[^\p{L}\p{N}]{0,8}(?:\d{1,4}[.)] |\w{1,12}\] |(?:wave|phase) ?\d{1,4}\W{1,4}|(?:optional|bonus|final) )?`;

const TASK_HEADING = new RegExp(
  String.raw`^${PREFIX}(?:task\s*#?(${ID}|(?<=\s)[a-z](?=\s*:))|(t\d{1,6}[a-z]?))(?![\p{L}\p{N}]|\.\d)\s*(?:[:：.)\]–—]|-+(?!\S))?\s*(.*)$`,
  'isu',
);

/** A heading that is meant as a task, though it has no id that can be read. */
const TASK_LIKE = /^(?:\S+ )?(?:task ?:|tasks? \S*\d\S*(?: ?[:–—]|$))/i;

export interface TaskSection {
  id: string;
  title: string;
  heading: Line;
  body: Line[];
  /** The wave of the `Wave N` heading that the task stands under. */
  wave: number | null;
}

/** Splits a document into its tasks and the lines that belong to no task. */
export function readSections(
  lines: Line[],
  problems: Problems,
): { tasks: TaskSection[]; shared: Line[] } {
  const tasks: TaskSection[] = [];
  const shared: Line[] = [];
  const headings = readHeadings(lines, problems);
  const last = [...headings.values()].findLast((heading) => heading.task)?.line.number ?? 0;
  const fieldHeadings = new Set<string>();
  let open: { section: TaskSection; level: number } | undefined;
  let wave: { number: number; level: number } | undefined;

  for (const line of lines) {
    const heading = headings.get(line);
    if (heading) {
      const { level, text, task } = heading;
      // A field's heading may be as large as its task's. After the last task, it could also be the plan's own.
      const isField =
        open?.level === level &&
        isFieldHeading(line) &&
        (line.number < last || fieldHeadings.has(text));
      if (isField) fieldHeadings.add(text);
      else if (open && level <= open.level) open = undefined;

      if (wave && level <= wave.level && !task && !open) wave = undefined;
      const waveNumber = open ? undefined : /^\W*wave\s*(\d+)/i.exec(text)?.[1];
      if (waveNumber) wave = { number: Number(waveNumber), level };

      // "Task 3 notes" and "Task 3.1" under Task 3 are parts of it.
      if (task && !(open && `${task.id}.`.startsWith(`${open.section.id}.`))) {
        open = { section: { ...task, heading: line, body: [], wave: wave?.number ?? null }, level };
        tasks.push(open.section);
        continue;
      }
    }
    (open?.section.body ?? shared).push(line);
  }

  checkForHiddenTasks(lines, tasks, problems);
  return { tasks, shared };
}

interface Heading {
  line: Line;
  level: number;
  text: string;
  task: { id: string; title: string } | undefined;
}

function readHeadings(lines: Line[], problems: Problems): Map<Line, Heading> {
  const headings = lines.flatMap((line) => {
    if (line.kind !== 'heading') return [];
    const text = plainText(line.title.slice(0, 1000));
    const task = readTaskHeading(text);
    // A paragraph with a `---` rule straight under it is a heading only by accident.
    return task || !line.underlined ? { line, level: line.level, text, task } : [];
  });

  const taskLevels = new Set(headings.flatMap(({ task, level }) => (task ? level : [])));
  const unread = headings.find(
    ({ task, level, text }) => !task && taskLevels.has(level) && TASK_LIKE.test(text),
  );
  if (unread) {
    const problem = `"${unread.text.slice(0, 80)}" looks like a task, but has no id that kept can read.`;
    throw problems.error(
      unread.line.number,
      problem,
      'Give each task a heading of its own, such as "Task 7: …"',
    );
  }
  return new Map(headings.map((heading) => [heading.line, heading]));
}

function readTaskHeading(text: string): { id: string; title: string } | undefined {
  const [, afterWord, bare, title] = TASK_HEADING.exec(text) ?? [];
  const id = afterWord ?? bare;
  return id === undefined ? undefined : { id, title: title || UNTITLED };
}

/** A line that looks like a task, but is not read as one, must never pass in silence. */
function checkForHiddenTasks(lines: Line[], tasks: TaskSection[], problems: Problems): void {
  const known = new Set(tasks.map((task) => task.id.toLowerCase()));
  for (const line of lines) {
    const title =
      line.kind !== 'heading' && /^\s*(?:#{1,6}\s*|\*\*(?=task))(.{1,200})/i.exec(line.text)?.[1];
    const id = title ? readTaskHeading(title)?.id : undefined;
    if (id === undefined || known.has(id.toLowerCase())) continue;

    if (line.kind === 'text') {
      throw problems.error(
        line.number,
        `This looks like Task ${id}, but it is not a heading.`,
        `Start the line with "### Task ${id}:", or put it in a code fence if it is an example`,
      );
    }
    if (line.kind === 'code' && line.fence.broken) {
      throw problems.error(
        line.number,
        `Task ${id} is inside the code fence of line ${line.fence.line}, which is not closed where it should be.`,
        'Close that fence (one that holds other fences needs four backticks)',
      );
    }
    if (line.kind === 'comment')
      problems.warn(line.number, `Task ${id} is commented out and will not run.`);
  }
}
