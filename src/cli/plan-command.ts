import cliTruncate from 'cli-truncate';
import { describePlan, type PlanView } from '../client/plans.js';
import type { WaitReason } from '../plan/plan.js';
import { renderPlanGraph } from '../reports/plan-graph.js';
import { oneLine, some } from '../text.js';
import { columns } from './columns.js';
import { orderOf, type OrderFlags } from './order-flags.js';
import { print, warn, type Colors, type GlobalFlags } from './output.js';

const WHY: Record<WaitReason, string> = {
  declared: 'declared',
  wave: 'earlier wave',
  sequence: 'next in the plan',
  parallel: 'above its parallel group',
  serial: '--serial',
  waves: '--waves',
};

export async function plan(
  file: string,
  flags: GlobalFlags & OrderFlags & { mermaid?: boolean },
): Promise<void> {
  const view = await describePlan(file, { cwd: process.cwd(), order: orderOf(flags) });
  if (flags.mermaid) {
    const lines = renderPlanGraph(view.tasks, view.criticalPath);
    print(flags, { ...view, mermaid: lines.join('\n') }, () => lines);
  } else print(flags, view, describe);
  for (const warning of view.warnings) warn(`Warning: ${warning}`);
}

function describe(view: PlanView, colors: Colors): string[] {
  const { title, tasks, gates, gatesFrom, setup, criticalPath, ungated } = view;
  const rows = tasks.flatMap((task) => {
    const agent = [task.casting?.agent?.use, task.casting?.model ?? task.casting?.agent?.model]
      .filter(Boolean)
      .join(' ');
    const [first = colors.dim('none'), ...others] = task.acceptance.map(oneLine);
    return [
      [
        task.id,
        cliTruncate(task.title, 50) + (agent && colors.dim(` [${agent}]`)),
        start(task, colors),
        first,
      ],
      ...others.map((command) => ['', '', '', command]),
    ];
  });
  const done = tasks.filter((task) => task.done).length;
  const chain =
    criticalPath.length > 20
      ? [...criticalPath.slice(0, 15), '…', ...criticalPath.slice(-3)]
      : criticalPath;

  return [
    `${colors.bold(title)}: ${tasks.length} task${tasks.length === 1 ? '' : 's'}${done > 0 ? `, ${done} done` : ''}`,
    '',
    ...columns([
      ['Task', 'Title', 'Starts', 'Acceptance'].map((cell) => colors.dim(cell)),
      ...rows,
    ]),
    '',
    chain.length > 0
      ? `Critical path, ${criticalPath.length} long: ${chain.join(' → ')}`
      : 'Every task is done.',
    ...(setup ? [`Set-up: ${oneLine(setup)}`] : []),
    gates.length > 0
      ? `Gates for every task, from ${gatesFrom}:`
      : 'The repository has no gate. Set "gates" in kept.yaml.',
    ...gates.map((gate) => `  ${oneLine(gate)}`),
    ...(ungated.length > 0 ? [colors.yellow(`Tasks without a gate: ${some(ungated, 20)}`)] : []),
  ];
}

function start(
  { done, waitsFor, waitsBecause, sharesFilesWith }: PlanView['tasks'][number],
  colors: Colors,
): string {
  if (done) return 'ticked: done';
  const why = (reason: string): string => colors.dim(`(${reason})`);
  const after = waitsBecause ? `after ${some(waitsFor, 6)} ${why(WHY[waitsBecause])}` : 'at once';
  return sharesFilesWith.length > 0
    ? `${after}; not beside ${some(sharesFilesWith, 4)} ${why('same file')}`
    : after;
}
