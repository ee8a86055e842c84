// How a heading or a list item names its task.
import { UNTITLED } from './plan.js';
import { TASK, WAVE, PHASE } from './vocabulary.js';

/** An id as plans write it: 2, 3a, 1.1, T5, F1, T-004. */
export const ID = String.raw`(?:(?:task|[a-z]{1,2})[-_]?)?\d{1,6}(?:\.\d{1,4}){0,4}[a-z]?`;

/** An id ends here. A script without spaces may follow it at once. */
export const ID_END = String.raw`(?![\p{Script=Latin}\p{N}]|\.\d)`;

export interface Label {
  id: string;
  title: string;
}

/** What may stand before the word "Task": a mark, a number, a tag, a wave, or a word such as "Optional". */
const PREFIX = String.raw`[^\p{L}\p{N}]{0,8}(?:\d{1,4}(?:\.\d{1,4})?[.)]? |\w{1,12}\] |(?:${WAVE}|${PHASE}) ?\d{1,4}\W{1,4}|(?:optional|bonus|final) )?`;
const AFTER_WORD = String.raw`\s*[#№]?(n[+-]\d(?=:)|\d{1,3}-\d{1,3}(?=\s*[:：])|${ID}|(?<=\s)(?:[a-z]|[ivx]{2,4})(?:\.\d{1,3})?(?=\s*[:：–—])|[一二三四五六七八九十]{1,3})`;
const T_ID = String.raw`((?:task[-_]|t[-_]?)\d{1,6}(?:\.\d{1,4}){0,4}[a-z]?)`;
const TITLE = String.raw`${ID_END}\s*(?:[:：.)\]–—·|、]|-+(?!\S))?\s*(.*)$`;

/** Reads "Step 3: Title", for a word such as `STEP`. */
export function labelReader(word: string): (text: string) => Label | undefined {
  const pattern = new RegExp(`^${PREFIX}${word}${AFTER_WORD}${TITLE}`, 'isu');
  return (text) => labelFrom(pattern.exec(text));
}

const afterTask = labelReader(TASK);
const BARE = new RegExp(`^${PREFIX}${T_ID}${TITLE}`, 'isu');
/** A number needs its dot or colon: "404 page" and "S3 upload" have no id. */
const NUMBERED = new RegExp(
  String.raw`^[^\p{L}\p{N}]{0,8}([a-z]{0,2}\d{1,4}(?:\.\d{1,4}){1,4}[a-z]?(?![%\d])|[a-z]{0,2}\d{1,4}[a-z]?(?=\*?(?:[.:)\]](?!\d)|[：、]| [–—-] ))|[a-z]{1,6}-\d{1,6})\*?${TITLE}`,
  'isu',
);
/** A range is a heading for several tasks. */
const SEVERAL = /^\W*(?:tasks \d+ ?[-–—]|t\d+ ?[-–—~] ?t\d+(?:[:：]|$))/i;
const UNNUMBERED = /^\W*(?:final|last) task ?[:：–—-] ?(.*)/i;

/** "Task 3: Title" or "T003 Title", which can be nothing but a task. */
export function readTaskLabel(text: string): Label | undefined {
  const last = UNNUMBERED.exec(text)?.[1];
  if (last) return { id: 'last', title: last };
  return SEVERAL.test(text) ? undefined : (afterTask(text) ?? labelFrom(BARE.exec(text)));
}

/** "3. Title", "1.2 Title" or "F1: Title". */
export function readNumberLabel(text: string): Label | undefined {
  return labelFrom(NUMBERED.exec(text));
}

function labelFrom(match: RegExpExecArray | null): Label | undefined {
  const [, id, title] = match ?? [];
  return id === undefined ? undefined : { id, title: title || UNTITLED };
}

/** T5, t05, TASK-005 and 5 name one task. */
export function canonical(id: string): string {
  return id.toLowerCase().replace(/^(?:task|t)?[-_]?0*(?=\d)/, '');
}

/** 3.1 is a part of 3. */
export function isPartOf(id: string, whole: string): boolean {
  return `${canonical(id)}.`.startsWith(`${canonical(whole)}.`);
}

let collator: Intl.Collator | undefined;

/** Orders ids as people do, 2 before 10. */
export function compareIds(a: string, b: string): number {
  return (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);
}
