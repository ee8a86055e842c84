import cliTruncate from 'cli-truncate';
import { describePlan, type PlanView } from '../client/plans.js';
import { toGraph } from '../plan/graph.js';
import { oneLine } from '../text.js';
import { columns } from './columns.js';
import { print, warn, type Colors, type GlobalFlags } from './output.js';

export async function plan(file: string, flags: GlobalFlags): Promise<void> {
  const view = await describePlan(file, { cwd: process.cwd() });
  print(flags, view, describe);
  for (const warning of view.warnings) warn(`Warning: ${warning}`);
}

function describe({ title, tasks, gates, gatesFrom, setup }: PlanView, colors: Colors): string[] {
  const graph = toGraph(tasks);
  const depths: number[] = [];
  for (const task of graph.priority) {
    const blockers = graph.lists[graph.waits[task] ?? 0] ?? [];
    depths[task] =
      1 + blockers.reduce((deepest, blocker) => Math.max(deepest, depths[blocker] ?? 0), 0);
  }
  const sharers: string[][] = [];
  graph.files.forEach((files, task) => {
    for (const file of files) (sharers[file] ??= []).push(tasks[task]?.id ?? '');
  });

  const rows = [...tasks.entries()]
    .sort(([a], [b]) => (depths[a] ?? 0) - (depths[b] ?? 0))
    .flatMap(([position, task]) => {
      const rivals = new Set(
        graph.files[position]?.flatMap((file) => sharers[file]?.slice(0, 10) ?? []),
      );
      for (const id of [task.id, ...task.waitsFor]) rivals.delete(id);
      const after = task.waitsFor.length > 0 ? `after ${shortList(task.waitsFor)}` : 'at once';
      const starts = task.done
        ? 'ticked: done'
        : rivals.size > 0
          ? `${after}; not beside ${shortList([...rivals])}`
          : after;
      const none =
        gates.length > 0 || task.done ? colors.dim('none') : colors.yellow('none: no gate at all');
      const agent = [task.casting?.agent?.use, task.casting?.model ?? task.casting?.agent?.model]
        .filter(Boolean)
        .join(' ');
      const [first = none, ...others] = task.acceptance.map(oneLine);
      return [
        [
          task.id,
          cliTruncate(task.title, 50) + (agent && colors.dim(` [${agent}]`)),
          starts,
          first,
        ],
        ...others.map((command) => ['', '', '', command]),
      ];
    });

  return [
    `${colors.bold(title)}: ${tasks.length} task${tasks.length === 1 ? '' : 's'}, ${Math.max(...depths)} deep`,
    '',
    ...columns([
      ['Task', 'Title', 'Starts', 'Acceptance'].map((cell) => colors.dim(cell)),
      ...rows,
    ]),
    '',
    ...(setup ? [`Set-up: ${oneLine(setup)}`] : []),
    gates.length > 0
      ? `Gates for every task, from ${gatesFrom}:`
      : 'The repository has no gate. Set "gates" in kept.yaml.',
    ...gates.map((gate) => `  ${oneLine(gate)}`),
  ];
}

function shortList(ids: string[]): string {
  return ids.length > 8
    ? `${ids.slice(0, 6).join(', ')} and ${ids.length - 6} more`
    : ids.join(', ');
}
