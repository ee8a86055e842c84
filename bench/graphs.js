// A graph is a list of `{after, seconds}`, blockers first. Ids count from 1.
import * as fc from 'fast-check';

export const SLOTS = 4;

/** Chains side by side, one for each slot. */
export function lanes(length, secondsOf = () => 0) {
  return Array.from({ length }, (_, index) => ({
    after: index >= SLOTS ? [index + 1 - SLOTS] : [],
    seconds: secondsOf(index % SLOTS, Math.floor(index / SLOTS)),
  }));
}

/** Each lane takes 30 s, and has its long task in a different wave. */
export const UNEVEN = lanes(16, (lane, wave) => 2 ** (1 + ((lane + wave) % 4)));

/** 20 to 60 tasks of 2 to 16 s, each with up to two blockers among the twelve before it. */
export async function randomGraph(seed) {
  const task = fc.record({
    seconds: fc.integer({ min: 2, max: 16 }),
    back: fc.uniqueArray(fc.integer({ min: 1, max: 12 }), { maxLength: 2 }),
  });
  const tasks = fc.noBias(fc.array(task, { minLength: 20, maxLength: 60, size: 'max' }));
  const [drawn] = await fc.sample(tasks, { seed, numRuns: 1 });
  return drawn.map(({ seconds, back }, index) => ({
    seconds,
    after: back.map((steps) => index + 1 - steps).filter((id) => id > 0),
  }));
}

function longestPaths(graph, weightOf) {
  const ends = [];
  for (const task of graph)
    ends.push(weightOf(task) + Math.max(0, ...task.after.map((id) => ends[id - 1])));
  return ends;
}

export function wavesOf(graph) {
  return longestPaths(graph, () => 1);
}

/** No schedule beats the critical path, or the work shared evenly among the slots. */
export function lowerBound(graph) {
  const work = graph.reduce((sum, { seconds }) => sum + seconds, 0);
  return Math.max(work / SLOTS, ...longestPaths(graph, ({ seconds }) => seconds));
}
