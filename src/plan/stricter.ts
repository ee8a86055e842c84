// The orders of `--serial` and `--waves`. Each keeps all that the plan's own order says.
import { blockersFirst, earlierWaves, type Declaration, type Order } from './order.js';
import type { Problems, Strictness } from './plan.js';

export function tighten(
  order: Order,
  tasks: Declaration[],
  strictness: Strictness | undefined,
  problems: Problems,
): Order {
  if (!strictness) return order;
  const waits =
    strictness === 'serial' ? oneByOne(order.waits) : waveByWave(order.waits, tasks, problems);
  return { waits, reasons: waits.map((list) => (list.length > 0 ? strictness : null)) };
}

/** From the top of the plan down, except that a task's blockers go before it. */
function oneByOne(waits: number[][]): number[][] {
  const rank = new Map(blockersFirst(waits).map((task, index) => [task, index]));
  const sequence: number[] = [];
  const placed = new Set<number>();
  for (const task of waits.keys()) {
    const needed = new Set(placed.has(task) ? [] : [task]);
    for (const member of needed)
      for (const blocker of waits[member] ?? []) if (!placed.has(blocker)) needed.add(blocker);
    for (const member of [...needed].sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0))) {
      placed.add(member);
      sequence.push(member);
    }
  }
  const chain: number[][] = [];
  sequence.forEach((task, index) => (chain[task] = sequence.slice(Math.max(0, index - 1), index)));
  return chain;
}

/** A task without a wave is in the one after its last blocker's. */
function waveByWave(waits: number[][], tasks: Declaration[], problems: Problems): number[][] {
  const waves: number[] = [];
  for (const position of blockersFirst(waits)) {
    const latest = (waits[position] ?? []).reduce(
      (last, blocker) => Math.max(last, waves[blocker] ?? 0),
      0,
    );
    const { id, line, wave } = tasks[position] as Declaration;
    if (wave !== null && wave < latest) {
      const problem = `Task ${id} is in wave ${wave}, but waits for a task of wave ${latest}.`;
      throw problems.error(line, problem, 'Move it to that wave, or leave out --waves');
    }
    waves[position] = wave ?? latest + 1;
  }
  const tightened = waits.map((list, position) =>
    list.filter((blocker) => waves[blocker] === waves[position]),
  );
  earlierWaves(waves, tightened, () => true);
  return tightened;
}
