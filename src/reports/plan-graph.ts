import type { PlanTask } from '../plan/plan.js';
import { oneLine } from '../text.js';

type Node = Pick<PlanTask, 'id' | 'title' | 'done' | 'waitsFor'>;

/** Mermaid reads quotes, brackets, backticks and entities in a label, unless they are given by number. */
function label({ id, title }: Node): string {
  const text = [...oneLine(`${id}: ${title}`)];
  return (text.length > 60 ? [...text.slice(0, 59), '…'] : text)
    .join('')
    .replace(/[^\p{L}\p{N} .,:_/…-]/gu, (mark) => `#${mark.codePointAt(0)};`);
}

/** A plan's order as a Mermaid flowchart. The critical path is drawn thick, and done tasks are dashed. */
export function renderPlanGraph(tasks: Node[], criticalPath: string[]): string[] {
  const names = new Map(tasks.map(({ id }, position) => [id, `t${position + 1}`]));
  const after = new Map(criticalPath.map((id, index) => [id, criticalPath[index + 1]]));
  const done = tasks.filter((task) => task.done).map(({ id }) => names.get(id));
  return [
    'flowchart TD',
    ...tasks.map((task) => `  ${names.get(task.id)}["${label(task)}"]`),
    ...tasks.flatMap(({ id, waitsFor }) =>
      waitsFor.map(
        (blocker) =>
          `  ${names.get(blocker)} ${after.get(blocker) === id ? '==>' : '-->'} ${names.get(id)}`,
      ),
    ),
    ...(done.length > 0
      ? ['  classDef done stroke-dasharray: 4 4', `  class ${done.join(',')} done`]
      : []),
  ];
}
