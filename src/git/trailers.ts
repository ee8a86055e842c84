// A landed commit names its plan and task, so that git alone can say what has landed.
import { BadInput } from '../errors.js';
import type { Git } from './git.js';

/** The version of the trailers. A reader has to understand every earlier one. */
const FORMAT = 1;

export interface TaskIdentity {
  id: string;
  title: string;
  /** A hash of what the task asks for. */
  fingerprint: string;
}

export interface TaskCommit extends TaskIdentity {
  commit: string;
}

export function commitMessage(plan: string, task: TaskIdentity, conflicts: string[] = []): string {
  return [
    task.title,
    '',
    `Kept-Plan: ${plan}`,
    `Kept-Task: ${task.id}`,
    `Kept-Title: ${task.title}`,
    `Kept-Text: ${task.fingerprint}`,
    `Kept-Format: ${FORMAT}`,
    ...conflicts.map((file) => `Kept-Conflict: ${JSON.stringify(file)}`),
    '',
  ].join('\n');
}

function valuesOf(message: string, key: string): string[] {
  return [...message.matchAll(new RegExp(`^Kept-${key}: (.*)$`, 'gm'))].map(
    ([, value = '']) => value,
  );
}

export function identityIn(message: string): TaskIdentity {
  const last = (key: string): string => valuesOf(message, key).at(-1) ?? '';
  if (Number(last('Format')) > FORMAT) {
    throw new BadInput(
      `A commit of this plan was made by a newer kept (format ${last('Format')}).\nUpgrade kept.`,
    );
  }
  return { id: last('Task'), title: last('Title'), fingerprint: last('Text') };
}

/** The files in which a commit of unfinished work still has conflicts. */
export function conflictsIn(message: string): string[] {
  return valuesOf(message, 'Conflict').map((value) => JSON.parse(value) as string);
}

/** The plan's commits after `from` and up to `to` that have not been reverted, newest first. */
export async function landedCommits(
  git: Git,
  plan: string,
  from: string,
  to: string,
): Promise<TaskCommit[]> {
  const wanted = ['--grep=^Kept-Plan: ', '--grep=This reverts commit', '--grep=^Revert "'];
  const entries = await git.list([
    'log',
    '-z',
    '--topo-order',
    '--format=%H%n%B',
    ...wanted,
    `${from}..${to}`,
    '--',
  ]);
  const commits = entries.map((entry) => {
    const [commit = '', subject = ''] = entry.split('\n', 2);
    return { commit, subject, message: entry };
  });

  // Newest first, so that a revert that was itself reverted undoes nothing.
  const undone = new Set<string>();
  commits.forEach(({ commit, subject, message }, index) => {
    if (undone.has(commit)) return;
    const named = [...message.matchAll(/This reverts commit ([0-9a-f]{7,})/g)].flatMap(
      ([, hash = '']) => commits.find((older) => older.commit.startsWith(hash)) ?? [],
    );
    // After a rebase the hash is stale, but the subject still tells.
    const quoted = /^Revert "(.*)"$/.exec(subject)?.[1];
    const bySubject =
      quoted &&
      named.length === 0 &&
      commits.slice(index + 1).find((older) => older.subject === quoted);
    for (const target of bySubject ? [bySubject] : named) undone.add(target.commit);
  });

  return commits
    .filter(
      ({ commit, message }) => !undone.has(commit) && valuesOf(message, 'Plan').includes(plan),
    )
    .map(({ commit, message }) => ({ commit, ...identityIn(message) }));
}

/**
 * Pairs tasks with what was recorded about them. The title decides, since ids change when a plan is
 * renumbered; among tasks with one title, their text and id do.
 */
export function matchTasks<Record extends TaskIdentity>(
  tasks: TaskIdentity[],
  records: Record[],
): Map<number, Record> {
  const title = (task: TaskIdentity): string => task.title.toLowerCase();
  const byTitle = new Map<string, number>();
  for (const task of tasks) byTitle.set(title(task), (byTitle.get(title(task)) ?? 0) + 1);

  const keys: ((task: TaskIdentity) => string | undefined)[] = [
    (task) => `${title(task)}\n${task.fingerprint}\n${task.id}`,
    (task) => `${title(task)}\n${task.fingerprint}`,
    (task) => `${title(task)}\n${task.id}`,
    (task) => (byTitle.get(title(task)) === 1 ? title(task) : undefined),
  ];
  const matched = new Map<number, Record>();
  const free = new Set(records);
  for (const keyOf of keys) {
    const pool = new Map<string | undefined, Record[]>();
    for (const record of free)
      pool.set(keyOf(record), [...(pool.get(keyOf(record)) ?? []), record]);
    pool.delete(undefined);
    tasks.forEach((task, position) => {
      const record = matched.has(position) ? undefined : pool.get(keyOf(task))?.shift();
      if (!record) return;
      matched.set(position, record);
      free.delete(record);
    });
  }
  return matched;
}
