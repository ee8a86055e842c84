// Worktrees with their dependencies can take a minute to delete, and nobody should wait for that.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder, removeFolder, removeOlderThan } from './files.js';
import type { Home } from './home.js';

const PATIENCE_MS = 300;

/** The folder is gone from its place at once. A large one is still being deleted when this returns. */
export async function discard(home: Home, folder: string): Promise<void> {
  if (!fs.existsSync(folder)) return;
  const binned = path.join(makeFolder(home.path('trash')), randomUUID());
  fs.renameSync(folder, binned);
  await Promise.race([removeFolder(binned), sleep(PATIENCE_MS, undefined, { ref: false })]);
}

/** Deletes what a crash or an error has left. */
export function emptyTrash(home: Home): Promise<void> {
  return removeOlderThan(home.path('trash'), 0);
}
