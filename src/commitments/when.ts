// Fixing a date, as people write it, to one instant.
import * as chrono from 'chrono-node/en';
import { DateTime, IANAZone } from 'luxon';
import { BadInput } from '../errors.js';
import { oneLine } from '../text.js';

export const MAX_YEARS = 50;
/** For a day with no time. */
const USUAL_HOUR = 9;
const EXAMPLES = 'Write it like "friday 5pm", "in 2 hours" or 2031-03-04T17:00:00Z.';

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(z|[+-]\d\d(?::?\d\d)?)?)?$/i;
const NUMERIC_DATE =
  /(?<![\d:/.-])(\d{1,2})([/.-])(\d{1,2})(?:\2(\d{2,4}))?(?![\d:/]| ?[ap]\.?m\b| ?(?:h|hours?|days?|weeks?|min\w*)\b)/i;
const ZONE_NAME = /\(?\b([a-z]+\/[a-z_/-]+)\)?$/i;
const CLOCK_UNITS = /(?:\d|\b)(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b|\bnow\b/i;
const PART_OF_DAY = /\b(?:morning|afternoon|evening|night|tonight|noon|midday|midnight)\b/i;

type Wall = Record<'year' | 'month' | 'day' | 'hour' | 'minute' | 'second' | 'millisecond', number>;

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
  return offset ? parsed.toMillis() : onTheClock(parsed.toObject(), zone);
}

/** The one instant at which a zone's clocks show this. */
function onTheClock(wall: Wall, zone: string): number {
  const local = DateTime.fromObject(wall, { zone });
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
  const zone = hasZone ? String(named[1]) : usualZone;
  const text = spellOut(hasZone ? written.slice(0, named.index) : written);
  if (/\b(?:ist|cst|bst|ast)\b/i.test(text))
    throw new Unusable(
      'names a zone by letters that several have. Write its offset, such as +05:30, or its name.',
    );

  // chrono works on the wall clock, as if it were UTC, since it knows only one offset and the clocks may change.
  const local = DateTime.fromMillis(now, { zone });
  const wallNow = local.setZone('UTC', { keepLocalTime: true });
  const { start } = parseWhole(text, wallNow);
  const isRelative =
    start.tags().has('result/relativeDateAndTime') || start.tags().has('casualReference/now');
  if (isRelative && CLOCK_UNITS.test(text) && !/\bat\b/i.test(text))
    return unlessPast(now + start.date().getTime() - wallNow.toMillis(), now);

  const hasTime = PART_OF_DAY.test(text) || /\d ?[ap]\.?m\b|\d[:.]\d\d|\bat \d|o'clock/i.test(text);
  const hour = start.get('hour') ?? 0;
  const saysWhichHalf =
    start.isCertain('meridiem') ||
    PART_OF_DAY.test(text) ||
    /\b(?:0\d|[7-9]|1\d)[:.]\d\d/.test(text);
  if (hasTime && hour >= 1 && hour <= 12 && !saysWhichHalf)
    throw new Unusable('could be morning or afternoon. Add am or pm.');

  const isCounted = start.tags().has('result/relativeDate');
  if (start.isCertain('timezoneOffset') && !isCounted && !isRelative)
    return unlessPast(parseWhole(text, local).start.date().getTime(), now);

  const part = (name: keyof Wall): number => start.get(name) ?? 0;
  const time =
    hasTime || (isCounted && /\bin\b|\d/.test(text))
      ? {
          hour,
          minute: part('minute'),
          second: hasTime && !start.isCertain('second') ? 0 : part('second'),
        }
      : { hour: USUAL_HOUR, minute: 0, second: 0 };
  let day = DateTime.utc(
    part('year'),
    part('month'),
    part('day'),
    time.hour,
    time.minute,
    time.second,
  );
  if (!day.isValid) throw new Unusable(`is more than ${MAX_YEARS} years away.`);
  if (
    start.isCertain('weekday') &&
    start.isCertain('day') &&
    day.weekday % 7 !== start.get('weekday')
  )
    throw new Unusable(
      `names a day that is a ${day.setLocale('en').weekdayLong}. Say which is meant.`,
    );
  if (
    day <= wallNow &&
    !/\b(?:today|tonight|this|last|past)\b/i.test(text) &&
    !start.isCertain('year')
  )
    day = day.plus(
      start.isCertain('month')
        ? { years: 1 }
        : start.isCertain('weekday')
          ? { weeks: 1 }
          : { days: 1 },
    );
  return unlessPast(onTheClock(day.toObject(), zone), now);
}

/** Puts what chrono would misread, or not read, into words that it knows. */
function spellOut(text: string): string {
  return text
    .trim()
    .replace(/^(?:(?:due|by|before|until|on) )+|[.!]$/gi, '')
    .replace(
      /^\+?(?=\d+(?:\.\d+)? ?(?:s|m|h|d|w|sec\w*|min\w*|hours?|days?|weeks?|months?|years?)$)/i,
      'in ',
    )
    .replace(/\b(?:eod|(?:the )?end of (?:the )?day)\b/i, '5pm')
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

/** chrono finds a date anywhere in a text, and would take "not friday" for Friday. */
function parseWhole(text: string, from: DateTime): chrono.ParsedResult {
  const [result, other] = chrono.parse(
    text,
    { instant: from.toJSDate(), timezone: from.offset },
    { forwardDate: true },
  );
  if (result?.end || other) throw new Unusable('names more than one time. Give one.');
  if (!result || !/^(?:\W|at|the|this|of|in)*$/i.test(text.replace(result.text, '')))
    throw new Unusable(`is not a date that kept can read. ${EXAMPLES}`);
  if (/\b(?:ago|last|yesterday|past \p{L})/iu.test(text)) throw new Unusable('has passed.');
  return result;
}

function unlessPast(at: number, now: number): number {
  if (at < now) throw new Unusable('has passed. Give a time that is still to come.');
  return at;
}
