// People write their next plan into the same file, and titles such as "Update the docs" recur.
import type { Git } from './git.js';
import type { TaskCommit } from './landed.js';
import {
  matchTasks,
  NO_TEXT,
  type Edition,
  type TaskIdentity,
  type TaskTrailers,
} from './trailers.js';

interface Written {
  title: string;
  tasks: (TaskIdentity & { done: boolean })[];
}

/**
 * Which of the plans that a file has held it holds now. `landed` is newest first, and `isMerged`
 * says whether the checkout has a commit. `replaces` is the plan before it, if this one is new.
 */
export async function findEdition<Landed extends TaskTrailers>(
  plan: Written,
  landed: Landed[],
  isMerged: (record: Landed) => Promise<boolean>,
): Promise<{ edition: Edition; replaces?: Edition }> {
  const numbers = new Set(landed.map(({ edition }) => edition.number));
  for (const number of numbers) {
    if (await carriesOn(plan, inEdition(landed, { number }), isMerged))
      return { edition: { number, title: plan.title } };
  }
  const number = Math.max(0, ...numbers) + 1;
  return { edition: { number, title: plan.title }, replaces: landed[0]?.edition };
}

/** `findEdition`, with the commit of each of its tasks that has landed, by position. */
export async function readStanding(
  git: Git,
  plan: Written & { base: string },
  commits: TaskCommit[],
): Promise<{ edition: Edition; replaces?: Edition; landed: Map<number, TaskCommit> }> {
  const found = await findEdition(plan, commits, ({ commit }) => git.isAncestor(commit, plan.base));
  return { ...found, landed: matchTasks(plan.tasks, inEdition(commits, found.edition)) };
}

export function inEdition<Record extends TaskTrailers>(
  records: Record[],
  { number }: Pick<Edition, 'number'>,
): Record[] {
  return records.filter(({ edition }) => edition.number === number);
}

async function carriesOn<Landed extends TaskTrailers>(
  { title, tasks }: Written,
  landed: Landed[],
  isMerged: (record: Landed) => Promise<boolean>,
): Promise<boolean> {
  const [newest] = landed;
  const matched = matchTasks(tasks, landed);
  const isUnchanged = ({ fingerprint }: TaskIdentity, position: number): boolean =>
    matched.get(position)?.fingerprint === fingerprint;
  if (!newest || tasks.every((task, position) => task.done || isUnchanged(task, position)))
    return true;

  const remaining = tasks.filter(isUnchanged).length;
  const before = landed.filter(({ fingerprint }) => fingerprint !== NO_TEXT).length;
  if (newest.edition.title.toLowerCase() !== title.trim().toLowerCase())
    return remaining === before;
  return remaining > before / 2 || !(await isMerged(newest));
}
