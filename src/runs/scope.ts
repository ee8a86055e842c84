// What a landed task did that its reviewer would want to be told.
import path from 'node:path';
import type { FileChange } from '../git/landed.js';
import { covering } from '../plan/overlap.js';
import { isTestFile } from './guards.js';
import type { SnapshotTask } from './snapshot.js';

export interface Scope {
  /** Files that it changed beyond its Files. It is empty for a task that has no such list. */
  unlisted: string[];
  deletedTests: string[];
}

export function scopeOf(task: SnapshotTask, changes: FileChange[]): Scope {
  const listed = task.files.map(covering);
  const isListed = (file: string): boolean =>
    listed.some((covers) => covers(file)) || task.files.some((entry) => file.endsWith(`/${entry}`));
  // A test that has only moved is not gone.
  const added = new Set(
    changes.flatMap(({ file, status, after }) =>
      status === 'A' && isTestFile(file) ? [after, path.posix.basename(file)] : [],
    ),
  );
  return {
    unlisted: task.hasFileList ? changes.flatMap(({ file }) => (isListed(file) ? [] : file)) : [],
    deletedTests: changes.flatMap(({ file, status, before }) =>
      status === 'D' &&
      isTestFile(file) &&
      !added.has(before) &&
      !added.has(path.posix.basename(file))
        ? file
        : [],
    ),
  };
}
