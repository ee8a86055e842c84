// The server's firing times against croner's, which shares no code with kept's reading of cron.
import { Client, Connection } from '@temporalio/client';
import { Cron } from 'croner';
import * as fc from 'fast-check';
import { DateTime } from 'luxon';
import pLimit from 'p-limit';
import { firingTimes, putSchedule } from '../../dist/firings/schedules.js';
import { readCron } from '../../dist/jobs/cron.js';
import { toTimetable } from '../../dist/jobs/spec.js';
import { sharedMachine } from '../support/machine.js';

const machine = sharedMachine();
const [MINUTE, DAY] = [60_000, 86_400_000];
const NOW = Date.UTC(2030, 0, 1);
const ZONES = [
  'UTC',
  'Asia/Kolkata',
  'America/New_York',
  'Europe/Berlin',
  'Europe/Lisbon',
  'America/Santiago',
  'America/Havana',
  'Australia/Sydney',
  'Australia/Lord_Howe',
  'Pacific/Chatham',
];

function field(min, max, { likely = [min], names = [], stars = 1 } = {}) {
  const number = fc.oneof(fc.integer({ min, max }), fc.constantFrom(...likely));
  const range = fc.tuple(number, number).map((ends) => ends.sort((a, b) => a - b).join('-'));
  const step = fc.integer({ min: 2, max: Math.min(max, 20) });
  const item = fc.oneof(
    number,
    number.map((value) => names[value - min] ?? value),
    range,
    fc.tuple(range, step).map((parts) => parts.join('/')),
  );
  return fc.oneof(
    { arbitrary: fc.constant('*'), weight: stars },
    { arbitrary: step.map((size) => `*/${size}`), weight: 1 },
    { arbitrary: fc.array(item, { minLength: 1, maxLength: 3 }).map(String), weight: 4 },
  );
}

const cases = fc.record({
  fields: fc.tuple(
    field(0, 59, { likely: [0, 30], stars: 0 }),
    field(0, 23, { likely: [0, 1, 2, 3, 23] }),
    field(1, 28, { stars: 8 }),
    field(1, 12, {
      stars: 20,
      names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' '),
    }),
    field(0, 7, { likely: [0, 6, 7], stars: 8, names: 'sun mon tue wed thu fri sat'.split(' ') }),
  ),
  zone: fc.constantFrom(...ZONES),
  startDay: fc.integer({ min: 0, max: 700 }),
  isAtChange: fc.constantFrom(true, true, false),
});

const offsetAt = (time, zone) => DateTime.fromMillis(time, { zone }).offset * MINUTE;

/** croner gives the times on the wall clock. What they come to when the clocks change is the documented rule. */
function expectedTimes(fields, zone, from, to) {
  const isStar = (index) => fields[index].startsWith('*');
  const isFixed = !isStar(0) && !isStar(1);
  const cron = new Cron(fields.join(' '), { utcOffset: 0, domAndDow: isStar(2) || isStar(4) });
  const offsets = [...new Set([offsetAt(from - DAY, zone), offsetAt(to + DAY, zone)])];
  const times = new Set();
  for (let wall = new Date(from - DAY); (wall = cron.nextRun(wall)) < to + DAY;) {
    const readings = offsets
      .map((offset) => wall - offset)
      .filter((time) => offsets.length === 1 || time + offsetAt(time, zone) === +wall);
    if (!isFixed || readings.length === 1) for (const time of readings) times.add(time);
    else if (readings.length === 2) times.add(readings[0] + 1000);
    else {
      let change = wall - offsets[1];
      while (offsetAt(change, zone) !== offsets[1]) change += MINUTE;
      times.add(change);
    }
  }
  return [...times]
    .filter((time) => time >= from && time <= to)
    .sort((a, b) => a - b)
    .map((time) => new Date(time).toISOString());
}

test('for 300 random schedules and zones, the server fires when Unix cron would', async () => {
  const { address } = await machine.json(['up']);
  const client = new Client({ connection: await Connection.connect({ address }) });
  const action = { type: 'startWorkflow', workflowType: 'none', taskQueue: 'none' };
  let changes = 0;

  const numRuns = Number(process.env.KEPT_TEST_SCHEDULES ?? 300);
  const differences = await pLimit(4).map(
    (await fc.sample(cases, { numRuns })).entries(),
    async ([index, { fields, zone, startDay, isAtChange }]) => {
      let from = NOW + startDay * DAY;
      const spansChange = () => offsetAt(from + DAY, zone) !== offsetAt(from + 2 * DAY, zone);
      for (let days = 0; isAtChange && days < 366 && !spansChange(); days++) from += DAY;
      changes += Number(spansChange());
      const to = from + (isAtChange ? 3 : 12) * DAY;

      const { spec } = toTimetable(readCron(fields.join(' ')), zone, from);
      await putSchedule(client, {
        scheduleId: `case-${index}`,
        spec,
        action,
        state: { paused: true },
      });
      const [actual, expected] = [
        new Set(await firingTimes(client, `case-${index}`, from, to)),
        new Set(expectedTimes(fields, zone, from, to)),
      ];
      const [extra, missing] = [
        [...actual].filter((time) => !expected.has(time)),
        [...expected].filter((time) => !actual.has(time)),
      ];
      return extra.length + missing.length > 0
        ? `${fields.join(' ')} ${zone}: extra ${extra.slice(0, 4)}; missing ${missing.slice(0, 4)}`
        : [];
    },
  );
  await client.connection.close();
  expect(differences.flat()).toEqual([]);
  expect(changes).toBeGreaterThan(100);
});
