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
