import { present } from '../errors.js';
import { PLAN_LIMITS, type Problems, type WaitReason } from './plan.js';

/** What a task says about its place in the order. Tasks are named by their position in the plan. */
export interface Declaration {
  id: string;
  line: number;
  wave: number | null;
  blockers: number[];
  /** Further tasks to wait for, which the plan names only in passing. */
  alsoAfter: number[];
  hasDependencyField: boolean;
  /** Its blockers add to what its wave or its place in the plan has it wait for. */
  keepsPlace: boolean;
  /** For a task that is marked as parallel: the first of the marked tasks that it stands among. */
  parallelFrom: number | undefined;
}

export interface Order {
  /** For each task, the tasks that it waits for directly. */
  waits: number[][];
  reasons: (WaitReason | null)[];
}

export function decideOrder(tasks: Declaration[], problems: Problems): Order {
  const waits = tasks.map((task) => union(task.blockers, task.alsoAfter));
  const fromWaves = earlierWaves(
    tasks.map(({ wave }) => wave),
    waits,
    (position) => tasks[position]?.keepsPlace || tasks[position]?.blockers.length === 0,
  );
  checkSize(waits, problems);

  const order = blockersFirst(waits);
  if (order.length < tasks.length) throw cycleError(tasks, waits, order, fromWaves, problems);

  const silent = new Map<number, number>();
  tasks.forEach(({ wave, keepsPlace, hasDependencyField, blockers, parallelFrom }, position) => {
    if (wave === null && (keepsPlace || (!hasDependencyField && blockers.length === 0)))
      silent.set(position, parallelFrom ?? position);
  });
  if (silent.size > 0) waitForEarlierTasks(silent, waits);
  checkSize(waits, problems);

  const reasons = tasks.map(({ blockers, alsoAfter, parallelFrom }, position) => {
    const count = waits[position]?.length ?? 0;
    if (count === union(blockers, alsoAfter).length) return count > 0 ? 'declared' : null;
    return fromWaves.has(position) ? 'wave' : parallelFrom === undefined ? 'sequence' : 'parallel';
  });
  return { waits, reasons };
}

function union(first: number[], second: number[]): number[] {
  if (first.length === 0 || second.length === 0) return first.length > 0 ? first : second;
  return [...new Set([...first, ...second])].sort((a, b) => a - b);
}

/** Has each task of a wave that `applies` picks wait for the earlier waves as well. Returns those tasks. */
export function earlierWaves(
  waveOfEach: (number | null)[],
  waits: number[][],
  applies: (position: number) => boolean,
): Set<number> {
  const waves = new Map<number, number[]>();
  waveOfEach.forEach((wave, position) => {
    if (wave !== null) waves.set(wave, [...(waves.get(wave) ?? []), position]);
  });

  const changed = new Set<number>();
  let earlier: number[] = [];
  for (const [, members] of [...waves].sort(([a], [b]) => a - b)) {
    for (const position of members.filter(applies)) {
      waits[position] = union(waits[position] ?? [], earlier);
      changed.add(position);
    }
    const covered = new Set([...new Set(members.map((member) => waits[member] ?? []))].flat());
    earlier = [...earlier, ...members].filter((position) => !covered.has(position));
  }
  return changed;
}

/** Has each silent task wait for every task above the given one, except those that themselves wait for it. */
function waitForEarlierTasks(silent: Map<number, number>, waits: number[][]): void {
  const ancestors = ancestorsOf(waits);
  const of = (position: number): TaskSet => present(ancestors[position], 'a task');
  const inherit = (heir: number, from: number): void => of(heir).add(from, of(from));

  for (const [position, below] of silent) {
    const added: number[] = [];
    for (let above = below - 1; above >= 0; above--) {
      if (of(position).has(above) || of(above).has(position)) continue;
      inherit(position, above);
      added.push(above);
    }
    waits[position] = union(waits[position] ?? [], added.reverse());
    ancestors.forEach((set, heir) => {
      if (set.has(position)) inherit(heir, position);
    });
  }
}

/** For each task, all that it waits for, directly or not. */
export function ancestorsOf(waits: number[][]): TaskSet[] {
  const ancestors = waits.map(() => new TaskSet(waits.length));
  for (const position of blockersFirst(waits)) {
    for (const blocker of waits[position] ?? [])
      ancestors[position]?.add(blocker, present(ancestors[blocker], 'a task'));
  }
  return ancestors;
}

class TaskSet {
  private readonly words: Uint32Array;

  constructor(size: number) {
    this.words = new Uint32Array(Math.ceil(size / 32));
  }

  has(position: number): boolean {
    return ((this.words[position >>> 5] ?? 0) & (1 << position)) !== 0;
  }

  add(position: number, others: TaskSet): void {
    for (let word = 0; word < this.words.length; word++) {
      const own = word === position >>> 5 ? 1 << position : 0;
      this.words[word] = (this.words[word] ?? 0) | (others.words[word] ?? 0) | own;
    }
  }
}

/** A topological order. Tasks on or behind a cycle are left out. */
export function blockersFirst(waits: number[][]): number[] {
  const unmet = waits.map((blockers) => blockers.length);
  const dependants = waits.map((): number[] => []);
  waits.forEach((blockers, position) => {
    for (const blocker of blockers) dependants[blocker]?.push(position);
  });

  const order = unmet.flatMap((count, position) => (count === 0 ? [position] : []));
  for (const position of order) {
    for (const dependant of dependants[position] ?? []) {
      unmet[dependant] = (unmet[dependant] ?? 0) - 1;
      if (unmet[dependant] === 0) order.push(dependant);
    }
  }
  return order;
}

/** The graph travels in one Temporal payload, in which equal lists are stored once. */
function checkSize(waits: number[][], problems: Problems): void {
  const distinct = new Map([...new Set(waits)].map((list) => [list.join(), list.length]));
  const total = [...distinct.values()].reduce((sum, length) => sum + length, 0);
  if (total > PLAN_LIMITS.dependencies) {
    const problem = `The plan has ${total} dependencies; the limit is ${PLAN_LIMITS.dependencies}.`;
    throw problems.error(1, problem, "Name only each task's direct blockers");
  }
}

function cycleError(
  tasks: Declaration[],
  waits: number[][],
  order: number[],
  fromWaves: Set<number>,
  problems: Problems,
): Error {
  const ordered = new Set(order);
  const walk: number[] = [];
  let position = tasks.findIndex((_, candidate) => !ordered.has(candidate));
  while (!walk.includes(position)) {
    walk.push(position);
    position = present(
      waits[position]?.find((blocker) => !ordered.has(blocker)),
      'a blocker on the cycle',
    );
  }

  const cycle = walk.slice(walk.indexOf(position));
  const links = cycle.map((member, index) => {
    const next = tasks[cycle[(index + 1) % cycle.length] ?? 0];
    const why = fromWaves.has(member) ? ' (an earlier wave)' : '';
    return `Task ${tasks[member]?.id} waits for Task ${next?.id}${why}`;
  });
  const shown = links.length > 8 ? [...links.slice(0, 7), '…', links.at(-1)] : links;
  return problems.error(
    tasks[position]?.line ?? 1,
    `The tasks form a cycle: ${shown.join(', ')}.`,
    'Remove one of these dependencies',
  );
}
