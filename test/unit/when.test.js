import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { DateTime } from 'luxon';
import { readWhen } from '../../src/commitments/when.js';
import { BadInput } from '../../src/errors.js';
import { quietUntil } from '../../src/topics/quiet.js';
import { ROOT } from '../support/machine.js';

const ZONE = 'America/New_York';
/** A Wednesday. The clocks go forward on the Sunday after. */
const NOW = DateTime.fromISO('2031-03-05T14:20:30', { zone: ZONE }).toMillis();
const read = (text) =>
  DateTime.fromMillis(readWhen(text, NOW, ZONE), { zone: ZONE }).toFormat('yyyy-MM-dd HH:mm');

test.each([
  ['2031-03-07T22:00:00Z', '2031-03-07 17:00'],
  [' 2031-03-07t22:00z ', '2031-03-07 17:00'],
  ['2031-03-07 23:00 +01:00', '2031-03-07 17:00'],
  ['2031-03-10 17:00', '2031-03-10 17:00'],
  ['2031-03-10', '2031-03-10 09:00'],
  ['2020-01-01T05:00:00Z', '2020-01-01 00:00'],
  ['FRIDAY  5PM', '2031-03-07 17:00'],
  ['by Friday', '2031-03-07 09:00'],
  ['friday EOD', '2031-03-07 17:00'],
  ['monday at 17:30', '2031-03-10 17:30'],
  ['wednesday', '2031-03-12 09:00'],
  ['wednesday 5pm', '2031-03-05 17:00'],
  ['9am', '2031-03-06 09:00'],
  ['tomorrow', '2031-03-06 09:00'],
  ['tomorrow at noon', '2031-03-06 12:00'],
  ['tomorrow evening', '2031-03-06 20:00'],
  ['in 2 hours', '2031-03-05 16:20'],
  ['90m', '2031-03-05 15:50'],
  ['in 1.5 hours', '2031-03-05 15:50'],
  ['in 96 hours', '2031-03-09 15:20'],
  ['in 4 days', '2031-03-09 14:20'],
  ['tomorrow 17', '2031-03-06 17:00'],
  ['tonight at midnight', '2031-03-05 23:59'],
  ['the day after tomorrow', '2031-03-07 09:00'],
  ['friday UTC', '2031-03-07 04:00'],
  ['in half an hour', '2031-03-05 14:50'],
  ['3d', '2031-03-08 14:20'],
  ['in 5 days at 8am', '2031-03-10 08:00'],
  ['now', '2031-03-05 14:20'],
  ['Jan 5', '2032-01-05 09:00'],
  ['March 4', '2032-03-04 09:00'],
  ['March 5 5pm', '2031-03-05 17:00'],
  ['12 April 2031, 3:15 pm', '2031-04-12 15:15'],
  ['13/04', '2031-04-13 09:00'],
  ['04/13/2031 5pm', '2031-04-13 17:00'],
  ['13.04.2031 17:00', '2031-04-13 17:00'],
  ['2031/04/03', '2031-04-03 09:00'],
  ['friday 5pm UTC', '2031-03-07 12:00'],
  ['monday 5pm Europe/Lisbon', '2031-03-10 13:00'],
])('%j is %s', (text, expected) => {
  expect(read(text)).toBe(expected);
});

test.each([
  ['soonish', 'not a date'],
  ['', 'not a date'],
  ['March 5', 'has passed'],
  ['not friday', 'not a date'],
  ['30 February', 'not a date'],
  ['2031-02-30T10:00:00Z', 'calendar'],
  ['03/04', 'more than one order'],
  ['3.4.2031 5pm', 'more than one order'],
  ['13/04/31', 'more than one order'],
  ['friday at 5', 'morning or afternoon'],
  ['friday 5:30', 'morning or afternoon'],
  ['friday 5pm IST', 'several'],
  ['monday or tuesday', 'more than one time'],
  ['Friday 10 March 2031', 'is a Monday'],
  ['sunday 2:30am', 'skips'],
  ['2031-03-09T02:30', 'skips'],
  ['2031-11-02 01:30', 'comes twice'],
  ['завтра 5pm', 'not a date'],
  ['friday night at 1', 'either of two days'],
  ['2031-03-07T17:00+25:00', 'offset'],
  ['yesterday', 'has passed'],
  ['today at 9am', 'has passed'],
  ['2 hours ago', 'has passed'],
  ['5 March 2020', 'has passed'],
  ['2082-01-01T00:00:00Z', '50 years'],
  ['in 51 years', '50 years'],
])('%j is refused: %s', (text, words) => {
  expect(() => read(text)).toThrow(words);
});

const zones = fc.constantFrom(
  'UTC',
  ZONE,
  'Europe/Lisbon',
  'Asia/Kolkata',
  'Australia/Lord_Howe',
  'Pacific/Kiritimati',
);
const instants = fc.integer({ min: NOW, max: NOW + 400 * 86_400_000 });

test('a weekday and a time mean the next such moment on the clock of the zone', async () => {
  await fc.assert(
    fc.property(
      instants,
      zones,
      fc.integer({ min: 1, max: 7 }),
      fc.integer({ min: 4, max: 23 }),
      (now, zone, weekday, hour) => {
        const words = DateTime.utc(2031, 3, 2 + weekday, hour)
          .setLocale('en')
          .toFormat('cccc ha');
        const at = DateTime.fromMillis(readWhen(words, now, zone), { zone });
        expect([at.weekday, at.hour, at.minute, at.second]).toEqual([weekday, hour, 0, 0]);
        expect(at >= now && at.minus({ weeks: 1 }) <= now).toBe(true);
      },
    ),
  );
});

test('a month after the 31st is the end of a shorter one', () => {
  expect(new Date(readWhen('in 1 month', Date.UTC(2031, 0, 31), 'UTC')).toISOString()).toMatch(
    /^2031-02-28/,
  );
});

test("the process's own zone changes nothing", () => {
  const script = `
    const { readWhen } = await import('./dist/commitments/when.js');
    for (const text of ['friday 5pm', 'march 7 9am', 'tomorrow', 'in 3 hours', 'in 2 days', '8pm'])
      for (let hour = 0; hour < 130; hour += 7)
        try { console.log(readWhen(text, ${NOW} + hour * 36e5, 'Europe/Berlin')); } catch (error) { console.log(error.message); }`;
  const [first, ...others] = ['UTC', 'America/Los_Angeles', 'Asia/Tokyo'].map((TZ) =>
    execFileSync(process.execPath, ['--input-type=module', '-e', script], {
      cwd: ROOT,
      env: { TZ },
      encoding: 'utf8',
    }).split('\n'),
  );
  expect(others).toEqual([first, first]);
  expect(first.filter(Number).length).toBeGreaterThan(100);
});

test('any words are refused, or are not in the past', async () => {
  const words = fc.constantFrom(
    'in',
    'at',
    'next',
    'this',
    'friday',
    'may',
    'week',
    'hours',
    '5',
    '31',
    '99999999999',
    'pm',
    '1/2',
    '5:30',
    'utc',
    'today',
    'night',
    '-',
    'of',
  );
  await fc.assert(
    fc.property(fc.array(words, { maxLength: 5 }), instants, zones, (parts, now, zone) => {
      let at = Infinity;
      try {
        at = readWhen(parts.join(' '), now, zone);
      } catch (error) {
        expect(error).toBeInstanceOf(BadInput);
      }
      expect(at).toBeGreaterThanOrEqual(now);
    }),
    { numRuns: 1000 },
  );
});

test('quiet hours end within a day, at a time that is not quiet', async () => {
  const minutes = fc.integer({ min: 240, max: 1439 });
  expect(
    [
      [1320, 480],
      [840, 900],
    ].map((hours) => quietUntil(hours, NOW, ZONE)),
  ).toEqual([undefined, NOW + 39.5 * 60_000]);
  await fc.assert(
    fc.property(instants, zones, minutes, minutes, (now, zone, from, to) => {
      fc.pre(Math.abs(from - to) > 2);
      const end = quietUntil([from, to], now, zone) ?? now;
      expect(quietUntil([from, to], end, zone)).toBeUndefined();
      expect(end - now).toBeLessThan(25 * 3_600_000);
    }),
  );
});
