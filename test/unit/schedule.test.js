import * as fc from 'fast-check';
import { toGraph } from '../../src/plan/graph.js';
import { survey } from '../../src/plan/schedule.js';

const plans = fc
  .array(
    fc.record({
      picks: fc.array(fc.nat(), { maxLength: 3 }),
      stage: fc.constantFrom('unstarted', 'unstarted', 'running', 'complete', 'complete', 'failed'),
    }),
    {
      minLength: 1,
      maxLength: 15,
    },
  )
  .map((tasks) =>
    tasks.map(({ picks, stage }, index) => ({
      id: String(index),
      stage,
      files: [],
      waitsFor: index === 0 ? [] : [...new Set(picks.map((n) => String(n % index)))],
    })),
  );

function ancestorsOf(tasks, task) {
  return task.waitsFor.flatMap((id) => [tasks[id], ...ancestorsOf(tasks, tasks[id])]);
}

function chainFrom(tasks, task) {
  return (
    1 +
    Math.max(
      0,
      ...tasks
        .filter((other) => other.waitsFor.includes(task.id))
        .map((other) => chainFrom(tasks, other)),
    )
  );
}

test('a task is ready once all that is before it is complete, and doomed once any of that has failed', async () => {
  await fc.assert(
    fc.property(plans, (tasks) => {
      const { ready, doomed } = survey(toGraph(tasks), (position) => tasks[position].stage);
      tasks.forEach((task, position) => {
        const before = ancestorsOf(tasks, task).map(({ stage }) => stage);
        const isUnstarted = task.stage === 'unstarted';
        expect(ready.includes(position)).toBe(
          isUnstarted && before.every((stage) => stage === 'complete'),
        );
        expect(doomed.has(position)).toBe(isUnstarted && before.includes('failed'));
      });
      const chains = ready.map((position) => chainFrom(tasks, tasks[position]));
      expect(chains).toEqual([...chains].sort((a, b) => b - a));
    }),
  );
});

test('a wave that waits for a whole wave stores that list once', () => {
  const first = Array.from({ length: 100 }, (_, index) => ({
    id: `a${index}`,
    waitsFor: [],
    files: [],
  }));
  const second = first.map(({ id }) => ({
    id: `b${id}`,
    waitsFor: first.map((task) => task.id),
    files: [],
  }));
  expect(toGraph([...first, ...second]).lists.map((list) => list.length)).toEqual([0, 100]);
});
