import fs from 'node:fs';
import { removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { RunFolder } from './run-folder.js';

const DAY_MS = 86_400_000;
const KEEP_DAYS = 30;
const KEEP_PER_PLAN = 10;
/** A snapshot that no workflow has claimed by now never will be, and it holds an environment. */
const UNCLAIMED_MS = 3_600_000;

/**
 * Removes the folders of old runs, and gives their paths. A plan's newest run stays, since its
 * report points into it, and so does any run with work that is on no ref.
 */
export async function pruneRuns(home: Home, keepPerPlan = KEEP_PER_PLAN): Promise<string[]> {
  const folders = RunFolder.all(home)
    .map((folder) => ({
      folder,
      age: Date.now() - (fs.statSync(folder.path, { throwIfNoEntry: false })?.mtimeMs ?? 0),
    }))
    .sort((a, b) => a.age - b.age);

  const counts = new Map<string, number>();
  const doomed = folders.filter(({ folder, age }) => {
    if (!folder.owner.read() || !folder.exists()) return age > UNCLAIMED_MS;
    const { id } = folder.plan;
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    if (!folder.settled.read() || folder.isLatest) return false;
    if (folder.ended.read()?.unsaved.some((worktree) => fs.existsSync(worktree))) return false;
    return count > keepPerPlan || age > KEEP_DAYS * DAY_MS;
  });

  for (const { folder } of doomed) await removeFolder(folder.path);
  return doomed.map(({ folder }) => folder.path);
}
