import { sharedFiles } from './overlap.js';
import { ancestorsOf, blockersFirst } from './order.js';
import type { Graph } from './schedule.js';

interface Ordered {
  id: string;
  waitsFor: string[];
}

function blockersOf(tasks: Ordered[]): number[][] {
  const positions = new Map(tasks.map((task, position) => [task.id, position]));
  return tasks.map((task) => task.waitsFor.flatMap((id) => positions.get(id) ?? []));
}

/** For each task, the weight of the heaviest chain that starts with it, and the task that is next in it. */
function chainsOf(
  blockers: number[][],
  weightOf: (task: number) => number,
): { weight: number; next?: number }[] {
  const chains = blockers.map((_, task): { weight: number; next?: number } => ({
    weight: weightOf(task),
  }));
  for (const task of blockersFirst(blockers).reverse()) {
    for (const blocker of blockers[task] ?? []) {
      const weight = weightOf(blocker) + (chains[task]?.weight ?? 0);
      if (weight >= (chains[blocker]?.weight ?? 0)) chains[blocker] = { weight, next: task };
    }
  }
  return chains;
}

export function toGraph(tasks: (Ordered & { files: string[] })[]): Graph {
  const blockers = blockersOf(tasks);
  const lists: number[][] = [];
  const known = new Map<string, number>();
  const waits = blockers.map((list) => {
    const index = known.get(list.join()) ?? lists.push(list) - 1;
    known.set(list.join(), index);
    return index;
  });

  const chains = chainsOf(blockers, () => 1);
  const priority = [...tasks.keys()].sort(
    (a, b) => (chains[b]?.weight ?? 0) - (chains[a]?.weight ?? 0),
  );
  return { lists, waits, files: sharedFiles(tasks), priority };
}

/** The ids of the longest chain of tasks that are still to do. No run can be shorter than it. */
export function criticalPath(tasks: (Ordered & { done: boolean })[]): string[] {
  const chains = chainsOf(blockersOf(tasks), (task) => (tasks[task]?.done ? 0 : 1));
  const weights = chains.map(({ weight }) => weight);
  const path: string[] = [];
  let at: number | undefined = weights.indexOf(Math.max(...weights));
  for (let task; at !== undefined && (task = tasks[at]); at = chains[at]?.next)
    if (!task.done) path.push(task.id);
  return path;
}

const MAX_RIVALS = 10;

/** For each task, the first that list one of its files, and that the order alone would let run beside it. */
export function rivalsOf(tasks: (Ordered & { files: string[]; done: boolean })[]): string[][] {
  const files = sharedFiles(tasks.map((task) => (task.done ? { files: [] } : task)));
  const sharers: number[][] = [];
  files.forEach((numbers, task) =>
    numbers.forEach((number) => (sharers[number] ??= []).push(task)),
  );
  const ancestors = sharers.length > 0 ? ancestorsOf(blockersOf(tasks)) : [];

  return files.map((numbers, task) => {
    const rivals = new Set<number>();
    for (const number of numbers) {
      for (const other of sharers[number] ?? []) {
        if (rivals.size === MAX_RIVALS) break;
        if (other !== task && !ancestors[task]?.has(other) && !ancestors[other]?.has(task))
          rivals.add(other);
      }
    }
    return [...rivals].map((other) => tasks[other]?.id ?? '');
  });
}
