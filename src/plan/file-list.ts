import path from 'node:path';
import { entriesOf, type Field } from './fields.js';
import { readSpans } from './markdown.js';
import type { PlanTask } from './plan.js';

const ACTION = /^[*_]{0,2}([\p{L} /]{1,24})[*_]{0,2}[:：](?:[*_]{2}(?=\s))?\s*/u;
const LEAVES_ALONE =
  /^(?:(?:tests?|read|references?|verify|check|see|do not|never|keep)\b|测试|参考|テスト)/i;
const REMARK = /\s[-–—]\s|(?:^|\s)[(（]/;
const FILE_NAME = /^[\w.@[(][\w.@/()[\]*-]*\.[a-z]\w{0,9}$/;
const MAX_PATH = 1000;

/**
 * The paths in a task's Files field, and whether it says that any of them is to change. Without
 * such a field, the paths that its list item mentions.
 */
export function readFileList(
  fields: Field[],
  item: string,
): Pick<PlanTask, 'files' | 'hasFileList' | 'mustChange'> {
  const listed = fields.flatMap(entriesOf).map(readEntry);
  const files = listed.flatMap((entry) => entry.paths);
  return {
    files: [...new Set(files.length > 0 ? files : mentionedPaths(item))],
    hasFileList: files.length > 0,
    mustChange: listed.some((entry) => entry.paths.length > 0 && !LEAVES_ALONE.test(entry.action)),
  };
}

/** Words with a folder and an extension, and code spans that are a file's name. */
function mentionedPaths(text: string): string[] {
  return readSpans(text.slice(0, 2000)).flatMap(({ isCode, text: span }) =>
    (isCode ? [span] : span.split(/[\s,;]+/))
      .map((word) => tidy(word.replace(/^\((?![^/]*\)\/)|[.:)]+$/g, '')))
      .filter(
        (word) =>
          FILE_NAME.test(word) && (word.includes('/') || (isCode && /\.[a-z]{1,4}$/.test(word))),
      ),
  );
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
  const words = (text.split(REMARK)[0] ?? '').split(/[,;、，]/).map((word) => word.trim());
  return words.filter(
    (word) => !/\s|^n\/a$/i.test(word) && /[\w)\]][./][\w([]|^\.\w|^[A-Z][a-z]+file$/.test(word),
  );
}

function tidy(file: string): string {
  return path.posix.normalize(file.trim().replace(/(?::|#L)\d[\dL,:–-]{0,40}$/, ''));
}
