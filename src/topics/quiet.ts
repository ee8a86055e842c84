import { DateTime } from 'luxon';

/** The end of the quiet hours, if `now` is in them. They are minutes after midnight, and may span it. */
export function quietUntil(
  [from, to]: [number, number],
  now: number,
  zone: string,
): number | undefined {
  const local = DateTime.fromMillis(now, { zone });
  const minute = local.hour * 60 + local.minute;
  const isQuiet = from < to ? minute >= from && minute < to : minute >= from || minute < to;
  if (!isQuiet) return undefined;
  const end = local
    .plus({ days: minute < to ? 0 : 1 })
    .set({ hour: Math.floor(to / 60), minute: to % 60, second: 0, millisecond: 0 });
  // The hour in which they end may come twice.
  return Math.max(now + 60_000, end.toMillis());
}
