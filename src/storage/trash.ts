// Worktrees with their dependencies can take a minute to delete, and nobody should wait for that.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { spawner } from '../processes/spawner.js';
import { listFolder, makeFolder } from './files.js';
import type { Home } from './home.js';

/** The folder is gone from its place at once, and is deleted in the background. */
export function discard(home: Home, folder: string): void {
  if (!fs.existsSync(folder)) return;
  const binned = path.join(makeFolder(home.path('trash')), randomUUID());
  fs.renameSync(folder, binned);
  spawner.deleteTree(binned).catch(() => undefined);
}

/** Deletes what a crash or an error has left. */
export async function emptyTrash(home: Home): Promise<void> {
  for (const name of listFolder(home.path('trash')))
    await spawner.deleteTree(home.path('trash', name));
}
