// The topics of config.yaml, before their `${NAME}`s are filled in.
import * as z from 'zod';
import { command, timeOfDay } from './values.js';

export const INBOX = 'inbox';

const text = z.string().trim().min(1);
const url = text.regex(
  /^(?:https?:\/\/|\$\{)/i,
  'expected a URL that starts with https:// or http://',
);
const id = z.union([text, z.int().transform(String)], 'expected an id; quote a long or dotted one');

const numericId = id.refine(
  (value) => /^(?:\d+|\$\{\w+\})$/.test(value),
  "expected the thread's number",
);

/** From and to. */
const quiet = z
  .preprocess(
    (range) => (typeof range === 'string' ? range.split(/[-–—]|\bto\b/) : range),
    z.tuple([timeOfDay, timeOfDay], 'expected two times, such as 22:00-08:00'),
  )
  .refine(([from, to]) => from !== to, 'expected two different times');

const common = { quiet: quiet.optional() };

const byType = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('telegram'),
    ...common,
    token: text,
    chat: id,
    thread: numericId.optional(),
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
  z.strictObject({ type: z.literal('discord'), ...common, url, thread: numericId.optional() }),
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
