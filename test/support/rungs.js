import { nextRung } from '../../src/failures/rungs.js';

/** Meets the setbacks in turn, over and over, until the task is quarantined. */
export function climb(cycle, policy) {
  const climbed = {};
  const taken = [];
  while (taken.length < 500) {
    const setback = { ...cycle[taken.length % cycle.length] };
    if (taken.at(-1)?.rung === 'alone') setback.ranBesideOthers = false;
    const next = nextRung(setback, climbed, policy);
    if (next.quarantine) return { taken, reason: next.quarantine };
    climbed[next.rung] = (climbed[next.rung] ?? 0) + 1;
    taken.push(next);
  }
  return { taken };
}
