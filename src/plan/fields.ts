import { indentOf, readItem, type Line } from './markdown.js';
import { FIELD_LABELS as LABELS } from './vocabulary.js';

export type FieldName = keyof typeof LABELS;

export interface Field {
  name: FieldName;
  line: number;
  /** What follows the label on its own line. */
  value: string;
  /** The list or code block under the label. */
  block: Line[];
  /** It adds to the order that the task's place gives it, and does not replace that. */
  isAside?: boolean;
}

const NAMES = Object.keys(LABELS) as FieldName[];
const LABEL = NAMES.map((name) => `(${LABELS[name]})`).join('|');
const REMARK = String.raw`(?: ?\([^()]{0,40}\))?`;
/** A label ends with a colon, or with the emphasis that it is in. */
const LEADING_LABEL = new RegExp(
  String.raw`^[^\p{L}\p{N}\x60]{0,8}(?:${LABEL})${REMARK} {0,3}(?:[:：](?: {0,3}[*_]{1,2}(?!\S)|[*_]{2})?|[*_]{1,2}${REMARK} {0,3}(?:[:：]|[–—-](?= \S))?)`,
  'iu',
);
/** Where a further field can begin on the same line. */
const NEXT_LABEL =
  /(?<=\s)(?=\*\*[a-z][a-z -]{2,24}(?::|\*\*:))|[·|;,] {0,3}(?=[a-z][a-z -]{2,24}:)/i;
const BOLD_LABEL = /^(?:\*\*|__)[^*_]{1,80}(?::|(?:\*\*|__):)/;
const PART_OF_FIELD =
  /^\W{0,2}(?:run|expect\w*(?: \w+)?|command|create|modify|delete|test)\W{0,2}:/i;

/** Finds the labelled fields of a task: `**Wave:** 1`, `- Blocked by: Task 2`, `#### Files`. */
export function readFields(body: Line[]): Field[] {
  const fields: Field[] = [];
  let taken = 0;
  body.forEach((line, index) => {
    const labelled = line.number > taken ? labelsOn(line) : [];
    for (const field of labelled) {
      const block = field === labelled.at(-1) ? blockUnder(body, index, field.value) : [];
      fields.push({ ...field, line: line.number, block });
      taken = block.at(-1)?.number ?? taken;
    }
  });
  return fields;
}

export function isField(line: Line): boolean {
  return labelsOn(line).length > 0;
}

function labelsOn(line: Line): Pick<Field, 'name' | 'value' | 'isAside'>[] {
  if ((line.kind !== 'text' && line.kind !== 'heading') || line.row) return [];
  const { box, rest } = readItem(line.text);
  const title = line.kind === 'heading' && !line.underlined ? line.title : undefined;
  // Kiro's notes, such as `_Depends: 1.2_`, name only what the list's own order does not say.
  const note = /^([_*])([^_*:：]{1,40}[:：] .*)\1$/.exec(rest)?.[2];
  const isAside = note !== undefined;
  const text = title === undefined ? (note ?? rest) : /[:：]/.test(title) ? title : `${title}:`;
  if (box !== undefined || !LEADING_LABEL.test(text)) return [];

  // A command may hold anything, so nothing follows it on its line.
  const parts = nameAt(text) === 'acceptance' ? [text] : text.split(NEXT_LABEL);
  return parts.flatMap((part) => {
    const name = nameAt(part);
    return name ? [{ name, value: part.replace(LEADING_LABEL, '').trim(), isAside }] : [];
  });
}

function nameAt(text: string): FieldName | undefined {
  return NAMES[LEADING_LABEL.exec(text)?.slice(1).findIndex(Boolean) ?? -1];
}

/** The field that a table's cell is the label of. */
export function fieldNamed(cell: string): FieldName | undefined {
  const label = `${cell
    .slice(0, 100)
    .replace(/[*_:：]/g, ' ')
    .trim()}:`;
  return nameAt(label);
}

/** The lines that continue a field. The steps that follow it are often a list too, and are left out. */
function blockUnder(body: Line[], labelIndex: number, value: string): Line[] {
  const label = body[labelIndex]?.text ?? '';
  const block: Line[] = [];
  let afterBlank = false;

  for (let index = labelIndex + 1; index < body.length; index++) {
    const line = body[index];
    if (!line || line.kind === 'comment') continue;
    if (line.kind !== 'code' && !line.text.trim()) {
      afterBlank = true;
      continue;
    }
    if (line.kind !== 'code' && !continues(line, { label, value, block, afterBlank })) break;
    afterBlank = false;
    block.push(line);
  }
  return block;
}

interface Above {
  label: string;
  value: string;
  block: Line[];
  afterBlank: boolean;
}

function continues(line: Line, { label, value, block, afterBlank }: Above): boolean {
  const previous = block.at(-1);
  const lastWords = previous?.text.trimEnd() ?? value;
  const expectsMore = lastWords === '' || /[:：]\*{0,2}$/.test(lastWords.slice(-3));
  if (line.kind === 'fence')
    return !afterBlank || expectsMore || block.some(({ kind }) => kind === 'fence');
  if (line.kind === 'heading' && !line.underlined) return false;

  const { isItem, box, rest } = readItem(line.text);
  if (/^[-=*_]{3,}$/.test(rest)) return false;
  if (isItem && readItem(label).isItem && indentOf(line.text) <= indentOf(label)) return false;
  // "- Files: all formatted" is a criterion in a list, while "- **Files:**" opens a field.
  if (labelsOn(line).length > 0)
    return isItem && !value && !afterBlank && !/^[*_]/.test(rest) && !rest.endsWith(':');

  if (box !== undefined) {
    if (/^\W{0,2}step\b/i.test(rest)) return false;
    const listsBoxes =
      !value && (block[0] === undefined || readItem(block[0].text).box !== undefined);
    return listsBoxes ? !afterBlank || !previous : !afterBlank && rest.startsWith('`');
  }
  if (PART_OF_FIELD.test(rest)) return true;
  if (BOLD_LABEL.test(rest))
    return isItem && (!afterBlank || !previous) && !/^\W{0,2}step\b/i.test(rest);
  return !afterBlank || expectsMore || (isItem && previous !== undefined);
}

/** A field's value and each line of prose under it, without their bullets. */
export function entriesOf(field: Field): string[] {
  const below = field.block.filter((line) => line.kind !== 'code' && line.kind !== 'fence');
  return [field.value, ...below.map((line) => readItem(line.text).rest)].filter(Boolean);
}

/** The numbers of the lines that these fields take up. */
export function linesOf(fields: Field[]): Set<number> {
  return new Set(
    fields.flatMap(({ line, block }) => [
      line,
      ...block.filter(({ text }) => readItem(text).isItem).map(({ number }) => number),
    ]),
  );
}
