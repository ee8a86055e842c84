import path from 'node:path';
import { entriesOf, type Field } from './fields.js';
import { readSpans } from './markdown.js';

const ACTION = /^([\p{L} /]{1,24}):\s*/u;
const LEAVES_ALONE = /^(tests?|read|references?|verify|check|see)\b/i;
const REMARK = /\s[-–—]\s|[(（]/;

/** The paths in a task's Files field, and whether it says that any of them is to change. */
export function readFileList(fields: Field[]): { files: string[]; mustChange: boolean } {
  const listed = fields.flatMap(entriesOf).map(readEntry);
  return {
    files: [...new Set(listed.flatMap((entry) => entry.paths))],
    mustChange: listed.some((entry) => entry.paths.length > 0 && !LEAVES_ALONE.test(entry.action)),
  };
}

function readEntry(entry: string): { action: string; paths: string[] } {
  const spans = readSpans(entry);
  const [prefix = '', action = ''] =
    (spans[0]?.isCode ? null : ACTION.exec(spans[0]?.text ?? '')) ?? [];
  const quoted: string[] = [];
  let prose = '';
  for (const span of spans) {
    if (span.isCode) {
      quoted.push(span.text);
      continue;
    }
    const text = span.text.replace(/\([^()]*\)/g, '');
    prose += text.split(REMARK)[0] ?? '';
    if (REMARK.test(text)) break;
  }

  const words = prose
    .slice(prefix.length)
    .split(',')
    .map((word) => word.trim());
  const bare = words.filter(
    (word) => /^\S+$/.test(word) && /\w[./]\w|^\.\w/.test(word) && !/^n\/a$/i.test(word),
  );
  return {
    action,
    paths: (quoted.length > 0 ? quoted : bare).map(tidy).filter((file) => file !== '.'),
  };
}

function tidy(file: string): string {
  return path.posix.normalize(file.trim().replace(/(:|#L)\d[\dL,:–-]*$/, ''));
}
