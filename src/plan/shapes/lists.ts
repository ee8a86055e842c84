// Plans with a checkbox for each task. spec-kit and Kiro give each an id; a plain checklist does not.
import {
  canonical,
  compareIds,
  isPartOf,
  readNumberLabel,
  readTaskLabel,
  type Label,
} from '../labels.js';
import { plainText, readItem, type Line } from '../markdown.js';
import type { Problems } from '../plan.js';
import { findBoxes, type Box } from './boxes.js';
import type { Sections, TaskSection } from './shape.js';

export function readNumberedList(lines: Line[], problems: Problems): Sections | undefined {
  const { boxes, breaks } = findBoxes(lines);
  const work = withoutChecks(boxes);
  // Where tasks are called T001, a numbered box is something else.
  const named = work.filter((box) => box.isNamedTask);
  const numbered = named.length * 2 > work.length ? named : work.filter((box) => box.label);
  const isMostly = numbered.length * 2 >= work.length || named.length > 2;
  if (numbered.length === 0 || !isMostly || restartsInEachList(numbered)) return undefined;

  const starts = new Map<Line, Box & Label>();
  let last: (Box & Label) | undefined;
  for (const box of numbered) {
    // Kiro writes 2.1 under 2 with or without indentation.
    if (!box.label || (last && box.label.id !== last.id && isPartOf(box.label.id, last.id)))
      continue;
    starts.set(box.line, (last = { ...box, ...box.label }));
  }
  const sections = split(lines, starts, breaks);

  const owners = new Map(sections.tasks.flatMap((task) => task.body.map((line) => [line, task])));
  for (const { line, label, isTicked } of work) {
    const owner = owners.get(line);
    if (owner && !isTicked && !(label && isPartOf(label.id, owner.id)))
      problems.warn(
        line.number,
        `This checkbox has no task id, so it is done as a part of Task ${owner.id}.`,
      );
  }
  return sections;
}

/** "Form validation" may well hold work. There, a box is a task if it carries on the plan's numbering. */
function withoutChecks(boxes: Box[]): Box[] {
  let last: string | undefined;
  return boxes.filter(({ label, isNamedTask, checkOf }) => {
    const id = label && canonical(label.id);
    const carriesOn = id && last && compareIds(id, last) > 0 && /^f?\d/.test(id);
    const isWork = isNamedTask || !checkOf || (carriesOn && !/criteria/i.test(checkOf.text));
    if (isWork && id) last = id;
    return isWork;
  });
}

/** Numbers that start again under each heading are no ids. */
function restartsInEachList(boxes: Box[]): boolean {
  const ones = boxes.filter(
    ({ label, isNamedTask }) => !isNamedTask && label && canonical(label.id) === '1',
  );
  return new Set(ones.map((box) => box.under.at(-1))).size > 1;
}

export function readChecklist(lines: Line[], problems: Problems): Sections | undefined {
  const { boxes, breaks } = findBoxes(lines);
  const work = boxes.filter((box) => !box.checkOf);
  if (work.length === 0) return undefined;

  // Without ids, only the title of its list says that a box is no task. That could be wrong.
  const skipped = new Set(boxes.flatMap((box) => (!box.isTicked && box.checkOf) || []));
  for (const { line, text } of [...skipped].filter((title) => breaks.has(title.line)))
    problems.warn(
      line.number,
      `The checkboxes under "${text}" are read as checks, not as tasks. To run them, rename it.`,
    );
  const starts = work.map((box, index): [Line, Box & Label] => [
    box.line,
    { ...box, id: String(index + 1), title: box.text },
  ]);
  return split(lines, new Map(starts), breaks);
}

function split(lines: Line[], starts: Map<Line, Box & Label>, breaks: Set<Line>): Sections {
  const sections: Sections = { tasks: [], shared: [] };
  let open: TaskSection | undefined;
  for (const line of lines) {
    const start = starts.get(line);
    if (start) {
      open = {
        id: start.id,
        title: start.title,
        heading: line,
        body: [],
        under: start.under,
        parts: [],
      };
      sections.tasks.push(open);
      continue;
    }
    // A sub-task stays with its task, whatever stands between them.
    const last = sections.tasks.at(-1);
    const part = last && partOn(line, last);
    if (part) (open = last).parts.push(part);
    else if (breaks.has(line)) open = undefined;
    (open?.body ?? sections.shared).push(line);
  }
  return sections;
}

function partOn(line: Line, task: TaskSection): string | undefined {
  const { box, rest } = readItem(line.text);
  if (line.kind !== 'text' || box === undefined) return undefined;
  const text = plainText(rest.slice(0, 100));
  const id = (readTaskLabel(text) ?? readNumberLabel(text))?.id;
  return id && id !== task.id && isPartOf(id, task.id) ? id : undefined;
}
