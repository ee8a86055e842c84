// The kinds of value that several settings files have.
import { DateTime, IANAZone } from 'luxon';
import ms from 'ms';
import * as z from 'zod';

/** What a schema takes besides its own shape, which JSON Schema cannot learn from a `preprocess`. */
export const shortForms = z.registry<z.core.JSONSchema.BaseSchema>();

/** A duration with its unit, as milliseconds. */
export function durationUpTo(longest: ms.StringValue): z.ZodType<number, string> {
  const needs = `expected a duration with its unit, such as 200ms, 5s, 2m or 1h, of at most ${longest}`;
  return z
    .string(needs)
    .meta({ pattern: '^\\s*[\\d.]+\\s*[a-zA-Z]+\\s*$' })
    .transform((text, context) => {
      const value = /\d\s*[a-z]+$/i.test(text.trim()) ? ms(text.trim() as ms.StringValue) : NaN;
      if (value >= 0 && value <= ms(longest)) return value;
      context.addIssue(needs);
      return z.NEVER;
    });
}

export const duration = durationUpTo('7d');
export const deadline = duration.refine((value) => value > 0, 'expected a duration above zero');

// YAML reads a bare `true` as a boolean, and it is a command too.
export const command = z.preprocess(
  (value) => (typeof value === 'boolean' ? String(value) : value),
  z
    .string('expected a command as text; quote one that holds ": "')
    .trim()
    .min(1, 'expected a command'),
);

export function count(min: number, max: number): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  );
}

export function listOf<Item extends z.ZodType>(
  item: Item,
  most = 100,
): z.ZodType<z.output<Item>[]> {
  return z.preprocess(
    (value) => (typeof value === 'string' ? [value] : value),
    z.array(item).max(most).register(shortForms, { type: 'string' }),
  );
}

/** In the spelling that the zone database has. */
export const timeZone = z
  .string()
  .trim()
  .refine((name) => /^[a-z]/i.test(name) && IANAZone.isValidZone(name), {
    error: 'expected a time zone such as Europe/Lisbon or UTC',
    abort: true,
  })
  .transform(
    (name) => new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone,
  );

export function systemTimeZone(): string {
  const name = new Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined;
  return name && IANAZone.isValidZone(name) ? name : 'UTC';
}

export const topicName = z
  .string()
  .trim()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,63}$/u,
    "expected a topic's name: letters, digits, dots and dashes",
  );

/** In minutes after midnight. */
export const timeOfDay = z.coerce.string().transform((text, context) => {
  const written = text.replace(/\s/g, '').replace(/^24(?=:00$|$)/, '0');
  const time = ['H:mm', 'H', 'h:mma', 'ha']
    .map((format) => DateTime.fromFormat(written, format, { zone: 'UTC', locale: 'en' }))
    .find(({ isValid }) => isValid);
  if (time) return time.hour * 60 + time.minute;
  context.addIssue('expected a time of day, such as 08:00 or 10pm');
  return z.NEVER;
});
