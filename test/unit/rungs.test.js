import * as fc from 'fast-check';
import { restartDelay } from '../../src/embedded/restarts.js';
import { climb } from '../support/rungs.js';

const policies = fc.record({
  infraDelaysMs: fc.array(fc.nat(), { maxLength: 6 }),
  fixes: fc.nat(4),
  conflicts: fc.nat(6),
  hasFallback: fc.boolean(),
});
const infra = fc.record({
  class: fc.constant('infra'),
  doubt: fc.constantFrom(undefined, 'timeout', 'killed', 'missing-command'),
});
const diagnoses = fc.oneof(infra, fc.constant({ class: 'code' }));
const setbacks = fc.oneof(
  fc.record({ kind: fc.constant('gate-red'), diagnosis: diagnoses, ranBesideOthers: fc.boolean() }),
  fc.record({ kind: fc.constant('setup-failed'), diagnosis: diagnoses }),
  fc
    .constantFrom(
      'conflict',
      'unresolved',
      'no-change',
      'agent-crashed',
      'agent-offline',
      'agent-quota',
      'session-unusable',
      'no-verdict',
    )
    .map((kind) => ({ kind })),
);

test('under any permanent failure a task is quarantined', async () => {
  await fc.assert(
    fc.property(
      fc.array(setbacks, { minLength: 1, maxLength: 4 }),
      policies,
      (cycle, policy) => climb(cycle, policy).reason !== undefined,
    ),
  );
});

test('a broken environment waits out each delay, never reaches a fixer, and fails closed', async () => {
  await fc.assert(
    fc.property(infra, fc.boolean(), policies, (diagnosis, ranBesideOthers, policy) => {
      const delays = policy.infraDelaysMs.slice(
        0,
        diagnosis.doubt === 'missing-command' ? 1 : undefined,
      );
      expect(climb([{ kind: 'gate-red', diagnosis, ranBesideOthers }], policy)).toEqual({
        taken: delays.map((waitMs) => ({ rung: 'infra-retry', waitMs })),
        reason: 'gate-red-env',
      });
    }),
  );
});

test('a code failure is run alone, then fixed, then given to the fallback', () => {
  const red = { kind: 'gate-red', diagnosis: { class: 'code' }, ranBesideOthers: true };
  const { taken, reason } = climb([red], {
    infraDelaysMs: [],
    fixes: 1,
    conflicts: 1,
    hasFallback: true,
  });
  expect([...taken.map(({ rung }) => rung), reason]).toEqual([
    'alone',
    'fix',
    'alone',
    'fallback',
    'alone',
    'gate-red-code',
  ]);
});

test('the supervisor backs off and then gives up, sooner if the service has never been ready', () => {
  const delays = (hasBeenReady) =>
    Array.from({ length: 100 }, (_, index) => restartDelay(index + 1, hasBeenReady)).filter(
      Boolean,
    );
  expect(delays(false)).toHaveLength(2);
  expect(delays(true)).toHaveLength(39);
  expect([delays(true)[0], delays(true).at(-1)]).toEqual([50, 60_000]);
});
