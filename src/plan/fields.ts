import { readItem, type Line } from './markdown.js';

const LABELS = {
  wave: 'wave',
  blocks: 'blocks|blocking',
  blockedBy: 'blocked[ -]{0,3}by|blockers?|depends(?:[ -]{1,3}on)?',
  // These list packages and tools as often as tasks.
  needs: 'dependenc(?:y|ies)|prerequisites?|requires|after',
  agent: 'agent',
  model: 'model',
  fallback: 'fallback(?: agent)?',
  files: 'files?(?: (?:touched|changed|modified|created|affected|to [a-z/ ]{3,24}))?',
  acceptance: 'acceptance(?: (?:criteria|checks?|tests?|commands?|gates?))?',
};

export type FieldName = keyof typeof LABELS;

export interface Field {
  name: FieldName;
  line: number;
  /** What follows the label on its own line. */
  value: string;
  /** The list or code block under the label. */
  block: Line[];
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

export function isFieldHeading(line: Line): boolean {
  return labelsOn(line).length > 0;
}

function labelsOn(line: Line): { name: FieldName; value: string }[] {
  if (line.kind !== 'text' && line.kind !== 'heading') return [];
  const { box, rest } = readItem(line.text);
  const title = line.kind === 'heading' && !line.underlined ? line.title : undefined;
  const text = title === undefined ? rest : title.includes(':') ? title : `${title}:`;
  if (box !== undefined || !LEADING_LABEL.test(text)) return [];

  // A command may hold anything, so nothing follows it on its line.
  const parts = /^\W*acceptance/i.test(text) ? [text] : text.split(NEXT_LABEL);
  return parts.flatMap((part) => {
    const [prefix = '', ...spellings] = LEADING_LABEL.exec(part) ?? [];
    const name = NAMES[spellings.findIndex(Boolean)];
    return name ? [{ name, value: part.slice(prefix.length).trim() }] : [];
  });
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
  const expectsMore = lastWords === '' || /:\*{0,2}$/.test(lastWords.slice(-3));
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

function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** A field's value and each line of prose under it, without their bullets. */
export function entriesOf(field: Field): string[] {
  const below = field.block.filter((line) => line.kind !== 'code' && line.kind !== 'fence');
  return [field.value, ...below.map((line) => readItem(line.text).rest)].filter(Boolean);
}
