import * as fc from 'fast-check';
import { afterAttempt, MAX_WAIT_MS } from '../../src/protocol/delivery.js';
import { Lane } from '../../src/topics/lane.js';

test('whatever keeps going wrong, a message gives up after five counted attempts, and within about a day', async () => {
  const troubles = fc.constantFrom(
    () => ({ kind: 'failed', error: 'down' }),
    () => ({ kind: 'held', error: 'offline' }),
    (now) => ({ kind: 'held', until: now + 1, error: 'busy' }),
    (now) => ({ kind: 'held', until: now + 9e12, error: 'banned' }),
  );
  await fc.assert(
    fc.property(fc.array(troubles, { minLength: 1 }), (cycle) => {
      let state = { tries: { attempts: 0, nextAt: 0 } };
      for (let sends = 0; state.outcome !== 'gave-up'; sends++) {
        const { tries } = state;
        const result = cycle[sends % cycle.length](tries.nextAt);
        state = afterAttempt(
          { ...tries, attempts: tries.attempts + 1 },
          result,
          tries.nextAt,
          [1000],
        );
        if (sends > 400) throw new Error('It does not settle.');
      }
      expect(state.tries.attempts).toBe(5);
      expect(state.tries.nextAt).toBeLessThanOrEqual(MAX_WAIT_MS + 6000);
    }),
  );
});

test('a wait for the network or for a turn costs no attempt', () => {
  const after = (result) => afterAttempt({ attempts: 3, nextAt: 0 }, result, 0, [10]);
  expect(
    [{ kind: 'held' }, { kind: 'held', until: 9000 }, { kind: 'queued', until: 500 }].map(after),
  ).toMatchObject(
    [1000, 9000, 500].map((nextAt) => ({ outcome: 'waiting', tries: { attempts: 2, nextAt } })),
  );
});

test('messages that are withdrawn give their turns back', () => {
  const [lane, pace] = [new Lane(), { gapMs: 3000, atOnce: 4 }];
  for (const id of 'abcdef') lane.take(id, pace, 1e6);
  for (const id of 'cdef') lane.forget(id);
  expect(lane.take('g', pace, 1e6)).toEqual({ comeBackAt: 1e6 + 6000 });
});

test('a backlog drains at the pace of its lane, however late its messages come back', async () => {
  const paces = fc.record({
    gapMs: fc.constantFrom(0, 1000, 3000),
    burst: fc.constantFrom(1, 5),
    atOnce: fc.constantFrom(1, 8),
  });
  const delays = fc.array(fc.constantFrom(0, 0, 20, 200, 2500), { minLength: 1 });
  await fc.assert(
    fc.property(
      paces,
      fc.integer({ min: 1, max: 120 }),
      fc.constantFrom(10, 400, 15_000),
      delays,
      (pace, count, latency, lateness) => {
        const lane = new Lane();
        const events = Array.from({ length: count }, (_, id) => ({ id: `${id}`, at: 1e6 }));
        const starts = [];
        let asked = 0;
        for (let event; (event = events.sort((a, b) => a.at - b.at).shift());) {
          const turn = event.isEnd ? lane.release(event.id) : lane.take(event.id, pace, event.at);
          if (turn?.comeBackAt)
            events.push({
              id: event.id,
              at: turn.comeBackAt + lateness[asked++ % lateness.length],
            });
          if (turn?.startsAt)
            events.push({
              id: event.id,
              at: starts[starts.push(turn.startsAt) - 1] + latency,
              isEnd: true,
            });
        }
        starts.sort((a, b) => a - b);
        expect(starts).toHaveLength(count);
        const isTooSoon = (at, index) =>
          at - starts[index - pace.burst] < pace.gapMs ||
          at - starts[index - pace.atOnce] < latency;
        expect(starts.filter(isTooSoon)).toEqual([]);
        if (Math.max(...lateness) <= 20 && latency * 2 < pace.gapMs)
          expect(starts.at(-1) - 1e6).toBeLessThan(1.2 * count * pace.gapMs + 1000);
        expect(asked).toBeLessThan(40 * count);
      },
    ),
    { numRuns: 60 },
  );
});
