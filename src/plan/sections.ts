import { plainText, type Line } from './markdown.js';
import type { Problems } from './plan.js';

/** An id as plans write it: 2, 3a, 1.1, T5, F1. */
export const ID = String.raw`[a-z]{0,2}\d{1,6}(?:\.\d{1,4}){0,4}[a-z]?`;

const TASK_HEADING = new RegExp(
  String.raw`^[^\p{L}\p{N}]{0,8}(?:task\s*#?(${ID}|(?<=\s)[a-z](?=\s*:))|(t\d{1,6}[a-z]?))(?![\p{L}\p{N}]|\.\d)\s*(?:[:：.)\]–—]|-+(?!\S))?\s*(.*)$`,
  'isu',
);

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
  let open: { section: TaskSection; level: number } | undefined;
  let wave: { number: number; level: number } | undefined;

  for (const line of lines) {
    if (line.kind === 'heading') {
      const text = plainText(line.title);
      const named = readTaskHeading(text);
      // A paragraph with a `---` rule straight under it is a heading only by accident.
      if (named || !line.underlined) {
        if (open && line.level <= open.level) open = undefined;
        if (wave && line.level <= wave.level && !named) wave = undefined;
      }
      const waveNumber = /^\W*wave\s*(\d+)/i.exec(text)?.[1];
      if (waveNumber) {
        wave = { number: Number(waveNumber), level: line.level };
        open = undefined;
      }
      if (named) {
        const section = { ...named, heading: line, body: [], wave: wave?.number ?? null };
        tasks.push(section);
        open = { section, level: line.level };
        continue;
      }
    }
    (open?.section.body ?? shared).push(line);
  }

  checkForHiddenTasks(lines, tasks, problems);
  return { tasks, shared };
}

function readTaskHeading(text: string): { id: string; title: string } | undefined {
  const [, afterWord, bare, title] = TASK_HEADING.exec(text) ?? [];
  const id = afterWord ?? bare;
  return id === undefined ? undefined : { id, title: title || `Task ${id}` };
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
