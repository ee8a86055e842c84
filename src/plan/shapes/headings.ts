// Plans with a heading for each task: wave plans, superpowers, ralphex.
import { isField } from '../fields.js';
import { canonical, isPartOf, type Label } from '../labels.js';
import type { Line } from '../markdown.js';
import { enter, headingOn, type Heading, type Sections, type TaskSection } from './shape.js';

/** What a second heading for one task is called when it only reports on it. */
const NOTE =
  /^\W*(?:\w+ )?(?:summary|notes?|results?|completion|status|report|log|findings|outcome|evidence)\W*(?:$|\()/i;

export function readHeadingTasks(
  lines: Line[],
  readLabel: (text: string) => Label | undefined,
): Sections {
  const headings = new Map<Line, Heading & { label: Label | undefined }>();
  const seen = new Set<string>();
  let last = 0;
  for (const line of lines) {
    const heading = headingOn(line);
    let label = heading && readLabel(heading.text);
    if (label && seen.has(canonical(label.id)) && NOTE.test(label.title)) label = undefined;
    if (label) seen.add(canonical(label.id));
    // A paragraph with a `---` rule straight under it is a heading only by accident.
    if (heading && (label || !isUnderlined(line))) headings.set(line, { ...heading, label });
    if (label) last = line.number;
  }

  const sections: Sections = { tasks: [], shared: [] };
  const fieldHeadings = new Set<string>();
  let open: { task: TaskSection; level: number } | undefined;
  let outline: Heading[] = [];

  for (const line of lines) {
    const heading = headings.get(line);
    if (heading) {
      const { level, text, label } = heading;
      // A field's heading may be as large as its task's. After the last task, it could also be the plan's own.
      if (open?.level === level && isField(line) && (line.number < last || fieldHeadings.has(text)))
        fieldHeadings.add(text);
      else if (open && level <= open.level) open = undefined;

      if (!open && !label) outline = enter(outline, heading);
      // "Task 3 notes" and "Task 3.1" under Task 3 are parts of it.
      if (label && open && isPartOf(label.id, open.task.id)) open.task.parts.push(label.id);
      else if (label) {
        open = { task: { ...label, heading: line, body: [], under: outline, parts: [] }, level };
        sections.tasks.push(open.task);
        continue;
      }
    }
    (open?.task.body ?? sections.shared).push(line);
  }
  return sections;
}

function isUnderlined(line: Line): boolean {
  return line.kind === 'heading' && line.underlined;
}
