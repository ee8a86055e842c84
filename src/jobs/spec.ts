// From Unix cron's meaning to a Temporal Schedule's. Temporal wants both the date and the weekday to
// match. And around a clock change it misses some times and doubles others, even an hour before it.
import type { CalendarSpec, DayOfWeek, Month, ScheduleSpec } from '@temporalio/client';
import { DateTime, IANAZone } from 'luxon';
import { clockChanges, DAY, MINUTE, type ClockChange } from './clock-changes.js';
import { matchesDay, type Cron } from './cron.js';

const MONTHS: Month[] = [
  'JANUARY',
  'FEBRUARY',
  'MARCH',
  'APRIL',
  'MAY',
  'JUNE',
  'JULY',
  'AUGUST',
  'SEPTEMBER',
  'OCTOBER',
  'NOVEMBER',
  'DECEMBER',
];
const WEEKDAYS: DayOfWeek[] = [
  'SUNDAY',
  'MONDAY',
  'TUESDAY',
  'WEDNESDAY',
  'THURSDAY',
  'FRIDAY',
  'SATURDAY',
];
const HOUR = 60 * MINUTE;
const YEARS_AHEAD = 30;
const MAX_PATCHES = 400;

export interface Timetable {
  spec: ScheduleSpec;
  /** It knows the clock changes up to here, and has to be made anew before then. */
  exactUntil: number;
}

export function toTimetable(cron: Cron, timezone: string, now: number): Timetable {
  const horizon = now + YEARS_AHEAD * 365 * DAY;
  const changes = [...clockChanges(timezone, now - DAY, horizon)];
  const offsets = [
    IANAZone.create(timezone).offset(now) * MINUTE,
    ...changes.map(({ after }) => after),
  ];
  const inUtc = sameInUtc(cron, offsets);
  if (inUtc) return { spec: { calendars: calendarsOf(inUtc) }, exactUntil: horizon };

  const spec = {
    timezone,
    calendars: calendarsOf(cron),
    intervals: [] as { every: number }[],
    skip: [] as CalendarSpec[],
  };
  for (const change of changes) {
    if (spec.intervals.length + spec.skip.length > MAX_PATCHES && change.at > now + 90 * DAY)
      return { spec, exactUntil: change.at };
    const { instants, skip } = patchFor(cron, change);
    // An interval counts from 1970, so this one fires at that instant, and not again for over fifty years.
    spec.intervals.push(...instants.map((every) => ({ every })));
    spec.skip.push(...skip);
  }
  return { spec, exactUntil: horizon };
}

function calendarsOf(cron: Cron): CalendarSpec[] {
  const times = {
    minute: cron.minutes,
    hour: cron.hours,
    month: cron.months.flatMap((month) => MONTHS[month - 1] ?? []),
  };
  const byDate = { dayOfMonth: cron.days };
  const byWeekday = { dayOfWeek: cron.weekdays.flatMap((day) => WEEKDAYS[day] ?? []) };
  return cron.isEitherDay
    ? [
        { ...times, ...byDate },
        { ...times, ...byWeekday },
      ]
    : [{ ...times, ...byDate, ...byWeekday }];
}

/** A job that fires in every hour of every day needs no zone, as long as its minutes stay where they are. */
function sameInUtc(cron: Cron, offsets: number[]): Cron | undefined {
  const { isFixedTime, hours, days, months, weekdays } = cron;
  if (
    isFixedTime ||
    hours.length + days.length + months.length + weekdays.length < 24 + 31 + 12 + 7
  )
    return undefined;
  const [minutes = [], ...others] = offsets.map((offset) =>
    cron.minutes.map((minute) => (minute - offset / MINUTE + 1440) % 60).sort((a, b) => a - b),
  );
  return others.every((other) => other.join() === minutes.join())
    ? { ...cron, minutes }
    : undefined;
}

/** Spells out the hours around a change: each instant to fire at, and the times on the wall clock not to. */
function patchFor(
  cron: Cron,
  { at, before, after }: ClockChange,
): { instants: number[]; skip: CalendarSpec[] } {
  const [start, end] = [at + Math.min(before, after), at + Math.max(before, after)];
  // Temporal takes a day that has no midnight for the day before.
  const last = after > before && start % DAY === 0 ? start + DAY : end + HOUR;
  const walls = Array.from(
    { length: (last - start + HOUR) / MINUTE },
    (_, index) => new Date(start - HOUR + index * MINUTE),
  );
  const timely = walls.filter(
    (wall) =>
      cron.minutes.includes(wall.getUTCMinutes()) && cron.hours.includes(wall.getUTCHours()),
  );
  if (timely.length === 0) return { instants: [], skip: [] };

  const instants = timely
    .filter((wall) => matchesDay(cron, wall))
    .map(Number)
    .flatMap((wall) => {
      if (wall < start || wall >= end) return wall - (wall < start ? before : after);
      if (after > before) return cron.isFixedTime ? at : [];
      // A skip cannot tell the two readings of a time apart. Both are skipped, and the firing is one second after the first.
      return cron.isFixedTime ? wall - before + 1000 : [wall - before, wall - after];
    });
  const shown = new Set(instants.map((instant) => instant + (instant < at ? before : after)));
  return {
    instants: [...new Set(instants)],
    skip: skipsFor(walls.filter((wall) => !shown.has(Number(wall)))),
  };
}

/** Hours of one day that have the same minutes share a calendar. */
function skipsFor(walls: Date[]): CalendarSpec[] {
  const byHour = Map.groupBy(walls, (wall) => Math.floor(Number(wall) / HOUR) * HOUR);
  const calendars = new Map<string, CalendarSpec & { hour: number[] }>();
  for (const [time, inHour] of byHour) {
    const minutes = inHour.map((wall) => wall.getUTCMinutes());
    const { year, month, day, hour } = DateTime.fromMillis(time, { zone: 'UTC' });
    const key = `${day} ${minutes.join()}`;
    const hours = [...(calendars.get(key)?.hour ?? []), hour];
    calendars.set(key, {
      year,
      month: MONTHS[month - 1],
      dayOfMonth: day,
      hour: hours,
      minute: rangesOf(minutes),
      comment: 'The clocks change',
    });
  }
  return [...calendars.values()];
}

function rangesOf(values: number[]): { start: number; end: number }[] {
  const ranges: { start: number; end: number }[] = [];
  for (const value of values) {
    const open = ranges.at(-1);
    if (open?.end === value - 1) open.end = value;
    else ranges.push({ start: value, end: value });
  }
  return ranges;
}
