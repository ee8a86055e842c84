// Whether a plan says that a task is done.
import { linesOf, type Field } from './fields.js';
import { indentOf, plainText, readItem, type Line } from './markdown.js';
import type { Problems } from './plan.js';
import { introducesChecks } from './shapes/boxes.js';
import { headingOn, type TaskSection } from './shapes/shape.js';
import { DONE } from './vocabulary.js';

const TICK = String.raw`(?:\[x\]|[✅✔✓☑]️?)`;
const DONE_HEADING = new RegExp(
  String.raw`^${TICK}|(?:${TICK}|[(\[（]${DONE}[)\]）]|(?:${TICK}|[–—]) ?${DONE})$`,
  'iu',
);
const DONE_STATUS = new RegExp(
  String.raw`^(?:${TICK}$|(?:${TICK} ?)?${DONE}(?:$|\.| [(–—✅]))`,
  'iu',
);
/** A Status further down is about the product. */
const STATUS_REACH = 10;

export function isDone(task: TaskSection, fields: Field[], problems: Problems): boolean {
  const named = (...names: string[]): Field[] => fields.filter(({ name }) => names.includes(name));
  const ownBox = task.heading.kind === 'text' ? readItem(task.heading.text).box : undefined;
  // A ticked prerequisite is no step.
  const needs = linesOf(named('needs', 'blockedBy'));
  const prose = task.body.filter(
    (line) => line.kind !== 'code' && line.kind !== 'comment' && !needs.has(line.number),
  );
  const isMarked =
    ownBox ??
    (DONE_HEADING.test(headingOn(task.heading)?.text ?? '') ||
      named('status').some(
        ({ line, value }) =>
          line - task.heading.number <= STATUS_REACH &&
          !value.includes('`') &&
          DONE_STATUS.test(plainText(value).replace(/\*+$/, '')),
      ));

  if (isMarked) {
    const open = openStep(prose);
    if (open)
      problems.warn(
        open.number,
        `Task ${task.id} is marked as done, but this step of it is not, so it runs.`,
      );
    return !open;
  }
  const boxes = prose.flatMap((line) => readItem(line.text).box ?? []);
  const hasOtherSteps = prose.some(({ text }) => /^(?:\d+[.)] +(?!\[)|\*{0,2}step \d)/i.test(text));
  return ownBox === undefined && boxes.length > 0 && boxes.every(Boolean) && !hasOtherSteps;
}

/** The first open checkbox that is neither optional nor a criterion. */
function openStep(lines: Line[]): Line | undefined {
  let checksAt: number | undefined;
  return lines.find((line) => {
    const { box, isOptional, isItem, rest } = readItem(line.text);
    if (!rest) return false;
    const indent = indentOf(line.text);
    if (checksAt !== undefined && indent < checksAt) checksAt = undefined;
    if (box === undefined && (line.kind === 'heading' || /[:：*]$/.test(rest)))
      checksAt = introducesChecks(plainText(rest.slice(0, 200)))
        ? indent + Number(isItem)
        : undefined;
    return box === false && !isOptional && checksAt === undefined && !/^[\d.]+\*/.test(rest);
  });
}
