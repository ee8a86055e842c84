// A landed commit names its plan and task, so that git alone can say what has landed.
import { BadInput } from '../errors.js';

/** The version of the trailers. A reader has to understand every earlier one. */
const FORMAT = 1;

export interface TaskIdentity {
  id: string;
  title: string;
  /** A hash of what the task asks for. */
  fingerprint: string;
}

/** The fingerprint of the work that follows a plan's own tasks. */
export const NO_TEXT = '-';

/** One of the plans that a file has held in turn. */
export interface Edition {
  number: number;
  title: string;
}

export interface TaskTrailers extends TaskIdentity {
  edition: Edition;
}

export function commitMessage(
  words: string,
  plan: string,
  task: TaskTrailers,
  conflicts: string[] = [],
): string {
  return [
    words,
    '',
    `Kept-Plan: ${plan}`,
    `Kept-Edition: ${task.edition.number} ${task.edition.title}`,
    `Kept-Task: ${task.id}`,
    `Kept-Title: ${task.title}`,
    `Kept-Text: ${task.fingerprint}`,
    `Kept-Format: ${FORMAT}`,
    ...conflicts.map((file) => `Kept-Conflict: ${JSON.stringify(file)}`),
    '',
  ].join('\n');
}

const TRAILERS =
  /^ *Kept-Plan: (.*)\n *Kept-Edition: (\d+)(.*)\n *Kept-Task: (.*)\n *Kept-Title: (.*)\n *Kept-Text: (.*)\n *Kept-Format: (\d+)/gm;

/** The plan's tasks that a message names: one, or several if commits were squashed. */
export function tasksIn(message: string, plan: string): TaskTrailers[] {
  return [...message.replaceAll('\r', '').matchAll(TRAILERS)].flatMap(
    ([, named, number, heading = '', id = '', title = '', fingerprint = '', format]) => {
      if (named !== plan) return [];
      if (Number(format) > FORMAT) {
        throw new BadInput(
          `A commit of this plan was made by a newer kept (format ${format}).\nUpgrade kept.`,
        );
      }
      return { id, title, fingerprint, edition: { number: Number(number), title: heading.trim() } };
    },
  );
}

/** The files in which a commit of unfinished work still has conflicts. */
export function conflictsIn(message: string): string[] {
  return [...message.matchAll(/^Kept-Conflict: (".*")$/gm)].map(
    ([, file = '']) => JSON.parse(file) as string,
  );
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
