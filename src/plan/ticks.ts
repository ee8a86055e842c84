// Whether a plan says that a task is done.
import { linesOf, readFields, type Field } from './fields.js';
import { readTaskLabel } from './labels.js';
import { indentOf, plainText, readItem, type Line } from './markdown.js';
import type { Problems } from './plan.js';
import { introducesChecks } from './shapes/boxes.js';
import { headingOn, type TaskSection } from './shapes/shape.js';
import { DONE } from './vocabulary.js';

const TICK = String.raw`(?:\[x\]|[✅✔✓☑]️?)`;
/** After the word may come a date or a remark, unless that takes it back. */
const REMARK = String.raw`(?:$|\.| [-(–—✅\d]| on \d)(?!.*\b(?:partial\w*|only|pending|except|but|remaining|not|todo|wip)\b)`;
const DONE_HEADING = new RegExp(
  String.raw`^${TICK}|[:：] ?${TICK}|${TICK}$|(?:[(\[（]${DONE}[)\]）]|(?:${TICK}| [-–—]) ?${DONE})$|${TICK} ?${DONE}${REMARK}`,
  'iu',
);
const DONE_STATUS = new RegExp(String.raw`^(?:${TICK}$|(?:${TICK} ?)?${DONE}\**${REMARK})`, 'iu');
/** A Status further down is about the product. */
const STATUS_REACH = 10;

/** A task with parts under headings of their own is done if it says so itself, or if they all do. */
export function isDone(task: TaskSection, fields: Field[], problems: Problems): boolean {
  const starts = task.body.flatMap((line, index) => {
    const id = readTaskLabel(headingOn(line)?.text ?? '')?.id;
    return id && id !== task.id && task.parts.includes(id) ? index : [];
  });
  const own = fields.filter(({ line }) => line < (task.body[starts[0] ?? 0]?.number ?? 0));
  if (starts.length === 0 || isMarked(task, own)) return isWholeDone(task, fields, problems);
  return starts.every((start, index) => {
    const [heading = task.heading, ...body] = task.body.slice(start, starts[index + 1]);
    return isWholeDone({ ...task, heading, body }, readFields(body), problems);
  });
}

function boxOf({ heading }: TaskSection): boolean | undefined {
  return heading.kind === 'text' ? readItem(heading.text).box : undefined;
}

function isMarked(task: TaskSection, fields: Field[]): boolean {
  const saysDone = ({ name, line, value }: Field): boolean =>
    name === 'status' &&
    line - task.heading.number <= STATUS_REACH &&
    !value.includes('`') &&
    DONE_STATUS.test(plainText(value.slice(0, 300)));
  return (
    boxOf(task) ?? (DONE_HEADING.test(headingOn(task.heading)?.text ?? '') || fields.some(saysDone))
  );
}

function isWholeDone(task: TaskSection, fields: Field[], problems: Problems): boolean {
  // A ticked prerequisite is no step.
  const needs = linesOf(fields.filter(({ name }) => name === 'needs' || name === 'blockedBy'));
  const prose = task.body.filter(
    (line) => line.kind !== 'code' && line.kind !== 'comment' && !needs.has(line.number),
  );
  if (isMarked(task, fields)) {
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
  return boxOf(task) === undefined && boxes.length > 0 && boxes.every(Boolean) && !hasOtherSteps;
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
