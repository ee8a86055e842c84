import * as chrono from 'chrono-node/en';
import { DateTime, IANAZone } from 'luxon';

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|[dhms])[a-z]*/gi;
/** A clock time that passed this recently means a limit that is late to lift, not one that lasts until tomorrow. */
const JUST_PASSED_MS = 15 * 60_000;

/** When a usage limit's message says that it lifts. A time without a zone is in `localZone`. */
export function readResetTime(
  message: string,
  now: number,
  localZone?: string,
): number | undefined {
  const text = message.replace(/\s+/g, ' ');
  const epoch = /(?:limit reached\||"resets_?at\\?": ?)(\d{10})\b/i.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const seconds = /"resets_in_seconds\\?": ?(\d+)/.exec(text)?.[1];
  if (seconds) return now + Number(seconds) * 1000;

  const wait =
    /(?:try again|retry|resets?) (?:in|after) ((?:\d+(?:\.\d+)? ?(?:ms|[dhms])[a-z]*,? ?(?:and )?)+)/i.exec(
      text,
    )?.[1];
  if (wait) {
    const parts = [...wait.matchAll(AMOUNT)].map(
      ([, amount, unit = '']) => Number(amount) * (UNITS[unit.toLowerCase()] ?? 1),
    );
    return now + Math.ceil(parts.reduce((sum, part) => sum + part, 0));
  }

  const [, when, named] =
    /(?:resets?|try again)(?: at| on)? ([^()"]{2,60})(?:\(([\w/+-]+)\))?/i.exec(text) ?? [];
  const zone = [named, localZone].find((name) => name && IANAZone.isValidZone(name)) ?? 'system';
  return when
    ? nextOccurrence(when, DateTime.fromMillis(now - JUST_PASSED_MS, { zone }))
    : undefined;
}

function nextOccurrence(when: string, from: DateTime): number | undefined {
  const [result] = chrono.parse(
    when,
    { instant: from.toJSDate(), timezone: from.offset },
    { forwardDate: true },
  );
  if (!result) return undefined;
  if (result.start.isCertain('timezoneOffset')) return result.date().getTime();
  // chrono knows only today's offset, and the clocks may change before then.
  const [year, month, day, hour, minute] = (
    ['year', 'month', 'day', 'hour', 'minute'] as const
  ).map((part) => result.start.get(part) ?? 0);
  return DateTime.fromObject({ year, month, day, hour, minute }, { zone: from.zone }).toMillis();
}
