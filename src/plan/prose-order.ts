import { canonical, ID } from './labels.js';
import { ancestorsOf } from './order.js';
import type { Problems } from './plan.js';
import type { TaskSection } from './shapes/shape.js';

const STATED_ORDER = new RegExp(
  String.raw`\b(?:blocked by|depends? on|requires?|only after|must follow)\W{1,6}(?:task |(?=t\d))(${ID})\b`,
  'i',
);

/** Warns where a task's text says that it comes after a task that it does not wait for. */
export function warnOfOrderInProse(
  sections: TaskSection[],
  waits: number[][],
  problems: Problems,
): void {
  const positions = new Map(sections.map(({ id }, position) => [canonical(id), position]));
  const claims = sections.flatMap(({ body }, task) =>
    body.flatMap((line) => {
      const id = line.kind === 'text' ? STATED_ORDER.exec(line.text)?.[1] : undefined;
      const other = id === undefined ? undefined : positions.get(canonical(id));
      return other === undefined || other === task || waits[task]?.includes(other)
        ? []
        : { task, other, line };
    }),
  );

  const ancestors = claims.length > 0 ? ancestorsOf(waits) : [];
  for (const { task, other, line } of claims) {
    if (ancestors[task]?.has(other)) continue;
    const [id, otherId] = [sections[task]?.id, sections[other]?.id];
    problems.warn(
      line.number,
      `Task ${id} does not wait for Task ${otherId}. If it should, add "**Blocked by:** Task ${otherId}".`,
    );
  }
}
