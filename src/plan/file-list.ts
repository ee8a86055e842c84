import path from 'node:path';
import { entriesOf, type Field } from './fields.js';
import { readSpans } from './markdown.js';

const ACTION = /^[*_]{0,2}([\p{L} /]{1,24})[*_]{0,2}:(?:[*_]{2}(?=\s))?\s*/u;
const LEAVES_ALONE = /^(tests?|read|references?|verify|check|see|do not|never|keep)\b/i;
const REMARK = /\s[-–—]\s|(?:^|\s)[(（]/;
const MAX_PATH = 1000;

/** The paths in a task's Files field, and whether it says that any of them is to change. */
export function readFileList(fields: Field[]): { files: string[]; mustChange: boolean } {
  const listed = fields.flatMap(entriesOf).map(readEntry);
  return {
    files: [...new Set(listed.flatMap((entry) => entry.paths))],
    mustChange: listed.some((entry) => entry.paths.length > 0 && !LEAVES_ALONE.test(entry.action)),
  };
}

function readEntry(entry: string): { action: string; paths: string[] } {
  const [prefix = '', action = ''] = ACTION.exec(entry) ?? [];
  const listed = entry.slice(prefix.length);
  const paths =
    listed.includes('`') && !REMARK.test(listed.split('`')[0] ?? '')
      ? quotedPaths(listed)
      : barePaths(listed);
  return {
    action,
    paths: paths
      .filter((file) => file.length < MAX_PATH)
      .map(tidy)
      .filter((file) => file !== '.'),
  };
}

/** The code spans before any remark. */
function quotedPaths(text: string): string[] {
  const paths: string[] = [];
  for (const span of readSpans(text)) {
    if (span.isCode) paths.push(span.text);
    else if (REMARK.test(span.text.replace(/\([^()]*\)/g, ''))) break;
  }
  return paths;
}

function barePaths(text: string): string[] {
  const words = (text.split(REMARK)[0] ?? '').split(',').map((word) => word.trim());
  return words.filter(
    (word) => !/\s|^n\/a$/i.test(word) && /[\w)\]][./][\w([]|^\.\w|^[A-Z][a-z]+file$/.test(word),
  );
}

function tidy(file: string): string {
  return path.posix.normalize(file.trim().replace(/(?::|#L)\d[\dL,:–-]{0,40}$/, ''));
}
