// The messages of a commitment. They are fixed, and none says that the promise has been kept.
import { DateTime } from 'luxon';
import { MAX_NUDGES, type Commitment, type ReminderRequest } from '../protocol/commitment.js';
import { MAX_ATTEMPTS } from '../protocol/delivery.js';
import { shellWord } from '../text.js';

const LATE_MS = 60_000;

export function localTime(instant: string | number, zone: string): string {
  const time = DateTime.fromJSDate(new Date(instant), { zone }).setLocale('en');
  return `${time.toFormat('ccc yyyy-MM-dd HH:mm')} (${zone})`;
}

export function wordReminder(
  { kind, commitment, run }: ReminderRequest,
  now: number,
  zone: string,
): string {
  const { id, text, checkInAt, nudges } = commitment;
  const date = localTime(checkInAt, zone);
  const lateness = now - Date.parse(checkInAt);
  const opening = {
    reminder:
      lateness > LATE_MS
        ? `Late reminder: the date for this promise has come. It was due ${date}.`
        : `Reminder: the date for this promise has come. It is due now, ${date}.`,
    nudge: `Nudge ${nudges + 1} of at most ${MAX_NUDGES}: this promise is still open. It ${lateness > 0 ? 'was' : 'is'} due ${date}.`,
  }[kind];
  return [
    opening,
    `“${text}”`,
    ...(run ? [run.words] : []),
    `Once it is kept: kept commitment deliver ${shellWord(id)}\nTo drop it: kept commitment withdraw ${shellWord(id)}`,
  ].join('\n\n');
}

export function wordUndelivered(
  { id, text, topic, checkInAt, checkInReminderError }: Commitment,
  zone: string,
): string {
  return [
    `A reminder did not reach the topic ${topic} in ${MAX_ATTEMPTS} attempts. It was due ${localTime(checkInAt, zone)}.`,
    `“${text}”`,
    `The last attempt: ${checkInReminderError}\nMend the topic, then: kept commitment resend ${shellWord(id)}`,
  ].join('\n\n');
}
