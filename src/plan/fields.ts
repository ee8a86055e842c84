import { readItem, type Line } from './markdown.js';

const LABELS = {
  wave: /^wave$/,
  blocks: /^(blocks|blocking)$/,
  blockedBy: /^(blocked[ -]?by|blockers?|depends([ -]on)?|dependenc(y|ies)|prerequisites?)$/,
  files: /^files?( touched| changed| to (create|modify|change))?$/,
  acceptance: /^acceptance( criteria| checks?| tests?)?$/,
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

const LEADING_LABEL =
  /^(?:\*\*|__)?([a-z][a-z -]{2,24}?)\s{0,3}(?:[:：]\s{0,3}(?:\*\*|__)|(?:\*\*|__)\s{0,3}(?:[:：]|$)|[:：])/i;
const NEXT_LABEL = /(?<=\s)(?=\*\*[a-z][a-z -]{2,24}(?::|\*\*:))/i;

/** Finds the labelled fields of a task: `**Wave:** 1`, `- Blocked by: Task 2`, `#### Files`. */
export function readFields(body: Line[]): Field[] {
  return body.flatMap((line, index) => {
    const labelled = labelsOn(line);
    return labelled.map((field) => ({
      ...field,
      line: line.number,
      block: field === labelled.at(-1) ? blockUnder(body, index, field.value) : [],
    }));
  });
}

function labelsOn(line: Line): { name: FieldName; value: string }[] {
  if (line.kind !== 'text' && line.kind !== 'heading') return [];
  const { box, rest } = readItem(line.text);
  if (box !== undefined) return [];
  const isHeading = line.kind === 'heading' && !line.underlined;
  const text =
    isHeading && !line.title.includes(':') ? `${line.title}:` : isHeading ? line.title : rest;
  if (!LEADING_LABEL.test(text)) return [];

  return text.split(NEXT_LABEL).flatMap((part) => {
    const [prefix = '', label = ''] = LEADING_LABEL.exec(part) ?? [];
    const spelling = label.toLowerCase().replace(/ +/g, ' ');
    const name = (Object.keys(LABELS) as FieldName[]).find((key) => LABELS[key].test(spelling));
    return name ? [{ name, value: part.slice(prefix.length).trim() }] : [];
  });
}

/** The lines that continue a field. The steps that follow it are often a list too, and are left out. */
function blockUnder(body: Line[], labelIndex: number, value: string): Line[] {
  const label = body[labelIndex]?.text ?? '';
  const block: Line[] = [];
  let listsBoxes: boolean | undefined = value ? false : undefined;
  let afterBlank = false;

  for (let index = labelIndex + 1; index < body.length; index++) {
    const line = body[index];
    if (!line || labelsOn(line).length > 0) break;
    if (line.kind === 'heading' && !line.underlined) break;
    if (line.kind === 'comment') continue;
    if (line.kind !== 'code' && !line.text.trim()) {
      afterBlank = true;
      continue;
    }

    const { isItem, box, rest } = readItem(line.text);
    const previous = block.at(-1)?.text.trimEnd() ?? value;
    const expectsMore = previous === '' || /:\**$/.test(previous);
    if (line.kind === 'fence' && afterBlank && !expectsMore) break;
    if (line.kind === 'text' || line.kind === 'heading') {
      const isPart = /^\W{0,2}(run|expect(ed)?|command|create|modify|delete|test)\W{0,2}:/i.test(
        rest,
      );
      if (!isPart && (/^(\*\*|__)[^*_]{1,80}(:|\*\*:)/.test(rest) || /^[-=*_]{3,}$/.test(rest)))
        break;
      if (afterBlank && !expectsMore && !isPart && (!isItem || block.length === 0)) break;
      if (readItem(label).isItem && isItem && indentOf(line.text) <= indentOf(label)) break;
      if (box !== undefined && (listsBoxes === false || /^\W{0,2}step\b/i.test(rest))) break;
      if (box !== undefined && afterBlank && block.length > 0) break;
    }
    if (line.kind !== 'code') listsBoxes ??= box !== undefined;
    afterBlank = false;
    block.push(line);
  }
  return block;
}

function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** A field's value and each line of prose under it, without their bullets. */
export function entriesOf(field: Field): string[] {
  const below = field.block.filter((line) => line.kind !== 'code' && line.kind !== 'fence');
  return [field.value, ...below.map((line) => readItem(line.text).rest)].filter(Boolean);
}
