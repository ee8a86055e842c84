// A line that looks like a task, but is not read as one, must never pass in silence.
import { isField } from './fields.js';
import { canonical, readTaskLabel } from './labels.js';
import { plainText, readItem, type Line } from './markdown.js';
import type { Problems } from './plan.js';
import { findBoxes } from './shapes/boxes.js';
import { headingOn, type Sections } from './shapes/shape.js';

/** A heading that is meant as a task, though it has no id that can be read. */
const TASK_LIKE = /^(?:\S+ )?(?:task ?:|tasks? \S*\d\S*(?: ?[:–—]|$))/i;

export function checkForStrays(
  lines: Line[],
  { tasks, shared }: Sections,
  problems: Problems,
): void {
  const known = new Set(tasks.flatMap(({ id, parts }) => [id, ...parts].map(canonical)));
  const isNew = (id: string | undefined): id is string =>
    id !== undefined && !known.has(canonical(id));
  const isUnknown = (text: string): boolean =>
    /^\W*tasks (\w+) ?[-–—] ?(\w+)/i.exec(text)?.slice(1).some(isNew) ?? true;
  const starts = new Set(tasks.map(({ heading }) => heading.number));
  const levels = new Set(tasks.map(({ heading }) => headingOn(heading)?.level));
  const outside = new Set(shared.map(({ number }) => number));

  for (const line of lines) {
    if (starts.has(line.number)) continue;
    const heading = headingOn(line);
    if (
      heading &&
      levels.has(heading.level) &&
      !readTaskLabel(heading.text) &&
      TASK_LIKE.test(heading.text) &&
      isUnknown(heading.text)
    ) {
      throw problems.error(
        line.number,
        `"${heading.text.slice(0, 80)}" looks like a task, but has no id that kept can read.`,
        'Give each task a heading of its own, such as "Task 7: …"',
      );
    }
    if (heading || line.kind === 'fence') continue;
    if (line.kind === 'code') {
      if (
        line.fence.broken &&
        /^\*\*(?:acceptance|blocked|depends)/i.test(line.text) &&
        isField({ ...line, kind: 'text' })
      )
        problems.warn(
          line.number,
          `This field is not read, since the code fence of line ${line.fence.line} is not closed above it.`,
        );
      continue;
    }

    const title = /^\s*(?:#{1,6}\s*|\*\*(?=task))(.{1,200})/i.exec(line.text)?.[1];
    const id = title && readTaskLabel(title)?.id;
    if (isNew(id) && id && line.kind === 'text') {
      throw problems.error(
        line.number,
        `This looks like Task ${id}, but it is not a heading.`,
        `Start the line with "### Task ${id}:", or put it in a code fence if it is an example`,
      );
    }
    const { isItem, box, rest } = readItem(line.text);
    const listed =
      isItem && box !== true ? readTaskLabel(plainText(rest.slice(0, 200)))?.id : undefined;
    if (line.kind === 'comment' && isNew(id || listed))
      problems.warn(line.number, `Task ${id || listed} is commented out and will not run.`);
    else if (
      isNew(listed) &&
      box === undefined &&
      (outside.has(line.number) || levels.has(undefined)) &&
      /^\S/.test(line.text)
    )
      problems.warn(
        line.number,
        `This looks like Task ${listed}, but is not read as one. Write it as the other tasks are written.`,
      );
  }
  if (tasks.length > 0) warnOfLooseBoxes(shared, isNew, problems);
}

/** One warning for each list of open checkboxes that is in no task, and holds no checks. */
function warnOfLooseBoxes(
  shared: Line[],
  isNew: (id: string | undefined) => boolean,
  problems: Problems,
): void {
  const told = new Set<unknown>();
  for (const { line, label, isNamedTask, isTicked, checkOf, under } of findBoxes(shared).boxes) {
    const isListedTask = label !== undefined && !isNew(label.id);
    if (isListedTask && isNamedTask && isTicked)
      problems.warn(
        line.number,
        `This tick is outside Task ${label.id}, and does not count. Only the task's own do.`,
      );
    if (isTicked || isListedTask || (checkOf && !isNamedTask) || told.has(under.at(-1))) continue;
    told.add(under.at(-1));
    problems.warn(
      line.number,
      'This list of checkboxes is in no task, so no agent is asked to do it.',
    );
  }
}
