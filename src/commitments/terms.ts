// Checking what a commitment is made with, whichever way it arrives.
import * as z from 'zod';
import { BadInput, parseInput } from '../errors.js';
import type { Terms } from '../protocol/commitment.js';
import { INBOX } from '../settings/topics.js';
import { readUserSettings } from '../settings/user.js';
import { durationUpTo } from '../settings/values.js';
import type { Home } from '../storage/home.js';
import { printable } from '../text.js';
import { OpenTopic } from '../topics/open-topic.js';
import { readWhen } from './when.js';

export const MAX_TEXT = 4000;

export const checkInAt = z
  .string()
  .max(200)
  .describe(
    'An ISO 8601 instant, or words such as "friday 5pm" or "in 2 hours" in the time zone of the user',
  );

export const termsInput = z.strictObject({
  text: z
    .string()
    .max(MAX_TEXT)
    .overwrite((text) => printable(text).trim())
    .min(1, 'expected the words of the promise')
    .describe('What was promised'),
  checkInAt,
  topic: z.string().trim().max(100).default(INBOX).describe('The topic that gets the reminder'),
  every: z
    .string()
    .max(50)
    .nullish()
    .describe('Also nudge this often, such as "1d", until it is closed'),
});

const interval = z.object({
  every: durationUpTo('366d')
    .refine((ms) => ms >= 100, 'expected at least 100ms')
    .nullish(),
});

export function readTerms(home: Home, input: unknown, now: number): Terms {
  const { text, topic, ...timing } = parseInput(termsInput, input);
  const { topics } = readUserSettings(home);
  inField('topic', () => new OpenTopic(home, topics, topic));
  return {
    text,
    topic,
    checkInAt: readDate(home, timing.checkInAt, now),
    everyMs: parseInput(interval, timing).every ?? null,
  };
}

export function readDate(home: Home, when: unknown, now: number): string {
  const text = parseInput(z.object({ checkInAt }), { checkInAt: when }).checkInAt;
  const { timezone } = readUserSettings(home);
  return new Date(inField('checkInAt', () => readWhen(text, now, timezone))).toISOString();
}

function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BadInput ? new BadInput(`${field}: ${error.message}`, { field }) : error;
  }
}
