// Fixing a date, as people write it, to one instant.
import * as chrono from 'chrono-node/en';
import { DateTime, FixedOffsetZone, IANAZone } from 'luxon';
import { BadInput } from '../errors.js';
import { oneLine } from '../text.js';

export const MAX_YEARS = 50;
/** For a day with no time. */
const USUAL_HOUR = 9;
const EXAMPLES = 'Write it like "friday 5pm", "in 2 hours" or 2031-03-04T17:00:00Z.';

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?)?$/i;
const NUMERIC_DATE =
  /(?<![\d:/.-])(\d{1,2})([/.-])(\d{1,2})(?:\2(\d{2,4}))?(?![\d:/]| ?[ap]\.?m\b| ?(?:h|hours?|days?|weeks?|min\w*)\b)/i;
const ZONE_NAME = /\(?\b([a-z]+\/[a-z_/-]+)\)?$/i;
const CLOCK_UNITS = /(?:\d|\b)(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b|\bnow\b/i;
const PART_OF_DAY = /\b(?:morning|afternoon|evening|night|tonight|noon|midday|midnight)\b/i;

const CLOCK_TIME = /\d ?[ap]\.?m\b|\d[:.]\d\d|\bat \d|o'clock/i;
/** No clocks change near it, so a length of time can be measured from it. */
const STEADY_DAY = { year: 2001, month: 11, day: 20 };
const UNCLEAR: [RegExp, string][] = [
  [
    /\b(?:ist|cst|bst|ast)\b/i,
    'names a zone by letters that several have. Write its offset, such as +05:30, or its name.',
  ],
  [
    /night\b.*\b(?:12|0?[1-5])\b(?![:.]?\d* ?pm)/i,
    'could be on either of two days. Name the day that the clock shows, with am or pm.',
  ],
  [/\b(?:ago|last|yesterday|past \p{L})/iu, 'has passed.'],
];

type Parsed = chrono.ParsedResult['start'];

class Unusable extends Error {}

/** An ISO date may have passed. Words mean their next occurrence, in `zone`. */
export function readWhen(written: string, now: number, zone: string): number {
  const text = oneLine(written.slice(0, 200));
  try {
    const at = ISO.test(text) ? fromIso(text, zone) : fromWords(text, now, zone);
    const [earliest, latest] = [-MAX_YEARS, MAX_YEARS].map((years) =>
      DateTime.fromMillis(now).plus({ years }).toMillis(),
    );
    if (at >= Number(earliest) && at <= Number(latest)) return at;
    throw new Unusable(`is more than ${MAX_YEARS} years away.`);
  } catch (error) {
    throw error instanceof Unusable ? new BadInput(`"${text}" ${error.message}`) : error;
  }
}

function fromIso(text: string, zone: string): number {
  const [, date, time = `0${USUAL_HOUR}:00`, offset] = ISO.exec(text) ?? [];
  const parsed = DateTime.fromISO(`${date}T${time}${offset ?? 'Z'}`.toUpperCase(), { zone: 'UTC' });
  if (!parsed.isValid) throw new Unusable('is not a date that the calendar has.');
  return offset ? parsed.toMillis() : onTheClock(parsed, zone);
}

/** The one instant at which a zone's clocks show this. */
function onTheClock(wall: DateTime, zone: string): number {
  const local = wall.setZone(zone, { keepLocalTime: true });
  if (!local.isValid) throw new Unusable(`is more than ${MAX_YEARS} years away.`);
  if (local.hour !== wall.hour || local.minute !== wall.minute || local.day !== wall.day)
    throw new Unusable(`is a time that ${zone} skips when its clocks change. Choose another.`);
  const readings = local
    .getPossibleOffsets()
    .map((reading) => reading.toISO({ suppressMilliseconds: true }));
  if (readings.length > 1)
    throw new Unusable(
      `comes twice in ${zone}, when its clocks change. Write ${readings.join(' or ')}.`,
    );
  return local.toMillis();
}

function fromWords(written: string, now: number, usualZone: string): number {
  const named = ZONE_NAME.exec(written);
  const hasZone = named?.[1] !== undefined && IANAZone.isValidZone(named[1]);
  const words = hasZone ? written.slice(0, named.index) : written;
  let zone = hasZone ? String(named[1]) : usualZone;
  const wallClock = (): DateTime =>
    DateTime.fromMillis(now, { zone }).setZone('UTC', { keepLocalTime: true });
  const text = spellOut(words, wallClock());
  for (const [pattern, problem] of UNCLEAR) if (pattern.test(text)) throw new Unusable(problem);

  // Each parse of a cold process costs tens of milliseconds, so most dates get one.
  if (CLOCK_UNITS.test(text) && !/\bat\b/i.test(text)) {
    const from = DateTime.fromObject(STEADY_DAY, { zone: 'utc' });
    const length = parseWhole(text, from);
    if (isCounted(length)) return unlessPast(now + wallOf(length).diff(from).toMillis(), now);
  }
  const parsed = parseWhole(text, wallClock());
  if (isCounted(parsed) || !parsed.isCertain('timezoneOffset'))
    return unlessPast(onTheClock(nextOnTheWall(text, parsed, wallClock()), zone), now);
  zone = FixedOffsetZone.instance(parsed.get('timezoneOffset') ?? 0).name;
  const there = nextOnTheWall(text, parseWhole(text, wallClock()), wallClock());
  return unlessPast(onTheClock(there, zone), now);
}

/** Whether it is a distance from now. */
function isCounted(parsed: Parsed): boolean {
  return ['result/relativeDate', 'casualReference/now'].some((tag) => parsed.tags().has(tag));
}

/** Both times are the wall clock's, written as if in UTC. */
function nextOnTheWall(text: string, parsed: Parsed, now: DateTime): DateTime {
  let wall = wallOf(parsed);
  const hasTime =
    PART_OF_DAY.test(text) ||
    CLOCK_TIME.test(text) ||
    (parsed.isCertain('hour') && !isCounted(parsed));
  const saysWhichHalf =
    parsed.isCertain('meridiem') ||
    PART_OF_DAY.test(text) ||
    /\b(?:0\d|[7-9]|1\d)[:.]\d\d/.test(text);
  if (hasTime && wall.hour >= 1 && wall.hour <= 12 && !saysWhichHalf)
    throw new Unusable('could be morning or afternoon. Add am or pm.');

  if (hasTime) wall = wall.set({ second: parsed.isCertain('second') ? wall.second : 0 });
  else if (!(isCounted(parsed) && /\bin\b|\d/.test(text)))
    wall = wall.set({ hour: USUAL_HOUR, minute: 0, second: 0 });
  if (
    parsed.isCertain('weekday') &&
    parsed.isCertain('day') &&
    wall.weekday % 7 !== parsed.get('weekday')
  )
    throw new Unusable(
      `names a day that is a ${wall.setLocale('en').weekdayLong}. Say which is meant.`,
    );

  // Today's own date is not next year's.
  if (parsed.isCertain('day') && wall.hasSame(now, 'day') && parsed.isCertain('month')) return wall;
  if (wall > now || parsed.isCertain('year') || /\b(?:today|tonight|this)\b/i.test(text))
    return wall;
  return wall.plus(
    parsed.isCertain('month')
      ? { years: 1 }
      : parsed.isCertain('weekday')
        ? { weeks: 1 }
        : { days: 1 },
  );
}

function wallOf(parsed: Parsed): DateTime {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = (
    ['year', 'month', 'day', 'hour', 'minute', 'second'] as const
  ).map((part) => parsed.get(part) ?? NaN);
  const wall =
    year + month + day + hour < 1e5
      ? DateTime.utc(year, month, day, hour, minute, second)
      : undefined;
  if (wall?.isValid) return wall;
  throw new Unusable(`is more than ${MAX_YEARS} years away.`);
}

/** Puts what chrono would misread, or not read, into words that it knows. */
function spellOut(text: string, today: DateTime): string {
  return text
    .trim()
    .replace(/^(?:(?:due|by|before|until|on) )+|[.!]$/gi, '')
    .replace(
      /^\+?(?=\d+(?:\.\d+)? ?(?:s|m|h|d|w|sec\w*|min\w*|hours?|days?|weeks?|months?|years?)$)/i,
      'in ',
    )
    .replace(/\b(?:eod|(?:the )?end of (?:the )?day)\b/i, '5pm')
    .replace(/\bmidnight\b/i, '11:59pm')
    .replace(/\b(?:the )?day after tomorrow\b/i, today.plus({ days: 2 }).toISODate() ?? '')
    .replace(NUMERIC_DATE, (whole, first: string, mark: string, second: string, year?: string) => {
      if (mark === '.' && !year) return whole;
      const [a, b] = [Number(first), Number(second)];
      if ((a <= 12 && b <= 12 && a !== b) || (year && year.length < 4))
        throw new Unusable(
          'can be read in more than one order. Name the month, or write the year first: 2031-03-04.',
        );
      const month = DateTime.utc(2000, a > 12 ? b : a).setLocale('en').monthLong ?? whole;
      return `${month} ${Math.max(a, b)} ${year ?? ''}`.trim();
    });
}

/**
 * chrono finds a date anywhere in a text, and would take "not friday" for Friday. It also reckons in
 * the process's own zone, whichever it is given, so it gets the wall clock's time as a local one.
 */
function parseWhole(text: string, wall: DateTime): Parsed {
  const [result, other] = chrono.parse(
    text,
    wall.setZone('system', { keepLocalTime: true }).toJSDate(),
  );
  if (result?.end || other) throw new Unusable('names more than one time. Give one.');
  if (!result || !/^(?:[\s,.]|at|the|this|of|in)*$/i.test(text.replace(result.text, '')))
    throw new Unusable(`is not a date that kept can read. ${EXAMPLES}`);
  if (Math.abs(result.start.get('timezoneOffset') ?? 0) > 14 * 60 || /[+-]\d\d:[6-9]\d/.test(text))
    throw new Unusable('has an offset that no zone has.');
  return result.start;
}

function unlessPast(at: number, now: number): number {
  if (at < now) throw new Unusable('has passed. Give a time that is still to come.');
  return at;
}
