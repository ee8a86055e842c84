// Worktrees with their dependencies can take a minute to delete, and nobody should wait for that.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { listFolder, makeFolder } from './files.js';
import type { Home } from './home.js';

/** The folder is gone from its place at once, and is deleted in the background. */
export function discard(home: Home, folder: string): void {
  if (!fs.existsSync(folder)) return;
  const binned = path.join(makeFolder(home.path('trash')), randomUUID());
  fs.renameSync(folder, binned);
  destroy(binned).catch(() => undefined);
}

/** Deletes what a crash or an error has left. */
export async function emptyTrash(home: Home): Promise<void> {
  for (const name of listFolder(home.path('trash'))) await destroy(home.path('trash', name));
}

/** Node's own `rm` would queue a job for every file, ahead of all else that the worker does. */
async function destroy(folder: string): Promise<void> {
  await promisify(execFile)('nice', ['rm', '-rf', '--', folder]);
}
