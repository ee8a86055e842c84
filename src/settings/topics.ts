// The topics of config.yaml, before their `${NAME}`s are filled in.
import { z } from 'zod';
import { command } from './values.js';

export const INBOX = 'inbox';

const text = z.string().trim().min(1);
const url = text.regex(
  /^(?:https?:\/\/|\$\{)/i,
  'expected a URL that starts with https:// or http://',
);
const id = z.union([text, z.int().transform(String)], 'expected an id; quote a long or dotted one');

const CLOCK = String.raw`([01]?\d|2[0-3])(?::([0-5]\d))?`;
const QUIET_HOURS = new RegExp(`^${CLOCK} *(?:[-–—]|to) *${CLOCK}$`);

/** From and to, in minutes after midnight. */
const quiet = z.string().transform((range, context): [number, number] => {
  const match = QUIET_HOURS.exec(range.trim());
  const minutes = (group: number): number =>
    Number(match?.[group]) * 60 + Number(match?.[group + 1] ?? 0);
  if (match && minutes(1) !== minutes(3)) return [minutes(1), minutes(3)];
  context.addIssue('expected two different times on the 24-hour clock, such as "22:00-08:00"');
  return z.NEVER;
});

const common = { quiet: quiet.optional() };

const byType = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('telegram'),
    ...common,
    token: text,
    chat: id,
    thread: id.optional(),
    api: url.default('https://api.telegram.org'),
  }),
  z.strictObject({
    type: z.literal('slack'),
    ...common,
    token: text,
    channel: text,
    // As a number, 1700000000.000100 would lose its last digits.
    thread: z.string("expected the parent message's ts, in quotes").optional(),
    api: url.default('https://slack.com/api'),
  }),
  z.strictObject({ type: z.literal('discord'), ...common, url, thread: id.optional() }),
  z.strictObject({ type: z.literal('ntfy'), ...common, url, token: text.optional() }),
  z.strictObject({ type: z.literal('webhook'), ...common, url, secret: text.optional() }),
  z.strictObject({ type: z.literal('command'), ...common, command }),
  z.strictObject({ type: z.literal('inbox'), ...common, desktop: z.boolean().default(true) }),
]);

export const topicSchema = z.preprocess((value) => {
  const type = (value as { type?: unknown } | null)?.type;
  return typeof type === 'string'
    ? { ...(value as object), type: type.trim().toLowerCase() }
    : value;
}, byType);

export type Topic = z.output<typeof byType>;
export type TopicOf<Type extends Topic['type']> = Extract<Topic, { type: Type }>;

export const DEFAULT_INBOX: Topic = { type: 'inbox', desktop: true };
