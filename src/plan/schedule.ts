import { blockersFirst } from './order.js';

/** A plan's order in a compact form. Tasks are named by their position in the plan. */
export interface Graph {
  /** The distinct lists of blockers. A whole wave shares one. */
  lists: number[][];
  /** For each task, the index of its list. */
  waits: number[];
  /** For each task, numbers for the files that it has in common with other tasks. */
  files: number[][];
  /** Longest remaining chain first, which also puts every task after its blockers. */
  priority: number[];
}

export function toGraph(tasks: { id: string; waitsFor: string[]; files: string[] }[]): Graph {
  const positions = new Map(tasks.map((task, position) => [task.id, position]));
  const blockers = tasks.map((task) => task.waitsFor.flatMap((id) => positions.get(id) ?? []));

  const lists: number[][] = [];
  const known = new Map<string, number>();
  const waits = blockers.map((list) => {
    const index = known.get(list.join()) ?? lists.push(list) - 1;
    known.set(list.join(), index);
    return index;
  });

  const chains = tasks.map(() => 1);
  for (const position of blockersFirst(blockers).reverse()) {
    for (const blocker of blockers[position] ?? []) {
      chains[blocker] = Math.max(chains[blocker] ?? 1, (chains[position] ?? 1) + 1);
    }
  }
  const priority = [...tasks.keys()].sort((a, b) => (chains[b] ?? 0) - (chains[a] ?? 0));
  return { lists, waits, files: sharedFiles(tasks), priority };
}

function sharedFiles(tasks: { files: string[] }[]): number[][] {
  const owners = new Map<string, number[]>();
  tasks.forEach((task, position) => {
    for (const file of task.files) {
      if (!owners.has(file)) owners.set(file, []);
      owners.get(file)?.push(position);
    }
  });

  // Files that the very same tasks list count as one.
  const groups = new Map(
    [...owners.values()].filter((group) => group.length > 1).map((group) => [group.join(), group]),
  );
  const files = tasks.map((): number[] => []);
  [...groups.values()].forEach((group, number) => {
    for (const position of group) files[position]?.push(number);
  });
  return files;
}

export type Stage = 'unstarted' | 'running' | 'complete' | 'failed';

/** Of the unstarted tasks: those that may start now, best first, and those behind a failed one. */
export function survey(
  graph: Graph,
  stageOf: (task: number) => Stage,
): { ready: number[]; doomed: Set<number> } {
  // A complete task counts only once its own blockers do, since `waits` does not repeat theirs.
  const outlooks: Stage[] = [];
  const listOutlooks: Stage[] = [];
  const outlookOf = (list: number[] = []): Stage => {
    if (list.some((task) => outlooks[task] === 'failed')) return 'failed';
    return list.every((task) => outlooks[task] === 'complete') ? 'complete' : 'unstarted';
  };

  const ready: number[] = [];
  const doomed = new Set<number>();
  for (const task of graph.priority) {
    const list = graph.waits[task] ?? 0;
    const blockers = (listOutlooks[list] ??= outlookOf(graph.lists[list]));
    const stage = stageOf(task);
    if (stage === 'unstarted' && blockers === 'complete') ready.push(task);
    if (stage === 'unstarted' && blockers === 'failed') doomed.add(task);
    outlooks[task] = stage === 'complete' || blockers === 'failed' ? blockers : stage;
  }
  return { ready, doomed };
}
