import type { Git } from './git.js';
import { tasksIn, type TaskTrailers } from './trailers.js';

export interface FileChange {
  file: string;
  /** git's letter: A, M, D or T. */
  status: string;
  /** The blobs. */
  before: string;
  after: string;
}

export interface TaskCommit extends TaskTrailers {
  commit: string;
  /** Empty for a commit that several tasks were squashed into. */
  changes: FileChange[];
}

/** How many commits back a revert that names no commit is looked for. */
const REACH = 3000;

interface Entry {
  commit: string;
  parents: string[];
  subject: string;
  message: string;
  changes: FileChange[];
}

/** The plan's commits after `from` and up to `to` that have not been reverted, newest first. */
export async function landedCommits(
  git: Git,
  plan: string,
  from: string,
  to: string,
): Promise<TaskCommit[]> {
  const history = await readHistory(git, `${from}..${to}`);
  const undone = new Set<string>();
  const landed: TaskCommit[] = [];
  // Newest first, so that a revert that was itself reverted undoes nothing.
  for (const [index, entry] of history.entries()) {
    if (undone.has(entry.commit)) continue;
    const tasks = tasksIn(entry.message, plan);
    const changes = tasks.length === 1 ? entry.changes : [];
    for (const task of tasks) landed.push({ ...task, commit: entry.commit, changes });
    if (tasks.length > 0) continue;
    for (const commit of await revertedBy(git, entry, history, index + 1)) undone.add(commit);
  }
  return landed;
}

async function readHistory(git: Git, range: string): Promise<Entry[]> {
  const format = '--format=%x00%H %P%n%B%x00';
  const listing = await git.run([
    'log',
    '--topo-order',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--no-color',
    format,
    range,
    '--',
  ]);
  return [...listing.matchAll(/\0(.*)\n([^\0]*)\0([^\0]*)/g)].map(
    ([, hashes = '', message = '', raw = '']) => {
      const [commit = '', ...parents] = hashes.trim().split(' ');
      const changes = [...raw.matchAll(/^:\d+ \d+ (\w+) (\w+) (\w)\t(.*)$/gm)].map(
        ([, before = '', after = '', status = '', file = '']) => ({ before, after, status, file }),
      );
      return { commit, parents, subject: message.split('\n', 1)[0] ?? '', message, changes };
    },
  );
}

/** What a commit takes back, of `history` from `start` on: by its message, or by its changes alone. */
async function revertedBy(
  git: Git,
  entry: Entry,
  history: Entry[],
  start: number,
): Promise<string[]> {
  const older = history.slice(start, start + REACH);
  const named = [...entry.message.matchAll(/This reverts commit ([0-9a-f]{7,})/g)].flatMap(
    ([, hash = '']) => history.find(({ commit }) => commit.startsWith(hash)) ?? [],
  );
  // After a rebase the hash is stale, but the subject still tells.
  const quoted = named.length === 0 ? /^Revert "(.*)"$/.exec(entry.subject)?.[1] : undefined;
  const targets = [...named, ...older.filter(({ subject }) => subject === quoted).slice(0, 1)];

  const inverse = new Set(
    entry.changes.map(({ before, after, file }) => `${after} ${before} ${file}`),
  );
  for (const candidate of older) {
    if (inverse.size === 0) break;
    const changes = candidate.changes.map(
      ({ before, after, file }) => `${before} ${after} ${file}`,
    );
    if (changes.length === 0 || !changes.every((change) => inverse.has(change))) continue;
    targets.push(candidate);
    for (const change of changes) inverse.delete(change);
  }

  const commits = targets.map(({ commit }) => commit);
  for (const { commit, parents } of targets.filter((target) => target.parents.length > 1)) {
    commits.push(...(await git.run(['rev-list', `${parents[0]}..${commit}`])).split('\n'));
  }
  return commits;
}
