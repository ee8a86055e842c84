// A job as its Markdown file states it.
import * as z from 'zod';
import { MODEL_NAME } from '../agents/names.js';
import { BadInput, messageOf } from '../errors.js';
import { agentChoice } from '../settings/project.js';
import { command, deadline, timeZone, topicName } from '../settings/values.js';
import { parseSettings } from '../settings/yaml-file.js';
import { readCron } from './cron.js';

export const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;

const text = z.string().trim().min(1);
const word = z.coerce.string().trim().toLowerCase();
const TOOL = /^[\w-]+(?:\([^\n]+\))?$/;

const schema = z.looseObject({
  schedule: z
    .string('expected a cron expression, such as "0 9 * * mon-fri"')
    .trim()
    .max(1000)
    .overwrite((written) => written.replace(/\s+/g, ' '))
    .superRefine((written, context) => {
      try {
        readCron(written);
      } catch (error) {
        context.addIssue(messageOf(error).replace(/\.$/, ''));
      }
    }),
  timezone: timeZone.optional(),
  enabled: word.pipe(z.stringbool()).default(true),
  catchUp: word.pipe(z.enum(['once', 'never'])).default('once'),
  gate: command.optional(),
  run: command.optional(),
  shell: text.optional(),
  stdin: z.string().optional(),
  plan: text.optional(),
  agent: agentChoice.optional(),
  model: text.regex(MODEL_NAME, "expected a model's name").optional(),
  toolAllowlist: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.split(/,(?![^()]*\))/) : value),
      z
        .array(
          text.refine(
            (tool) => tool === '*' || TOOL.test(tool),
            "expected a tool's name, such as Read or Bash(git log:*)",
          ),
        )
        .max(100),
    )
    .transform((tools) => (tools.includes('*') ? undefined : tools))
    .optional(),
  topic: topicName.optional(),
  cwd: text.optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).default({}),
  timeout: deadline.optional(),
  priority: word.pipe(z.enum(PRIORITIES)).default('medium'),
  expectedDurationMinutes: z.coerce
    .number()
    .positive()
    .max(7 * 1440)
    .optional(),
  name: z.coerce.string().optional(),
  description: z.coerce.string().optional(),
  tags: z.unknown().optional(),
});

export type JobFile = z.output<z.ZodObject<typeof schema.shape>> & {
  /** The body, where the job has neither `run` nor `plan`. */
  prompt?: string;
};

const KEYS = Object.keys(schema.shape);
const FRONT_MATTER = /^\s*---[ \t]*\n(?:.*\n)*?(?=(?:---|\.\.\.)[ \t]*(?:\n|$))/;
const TOP_KEY = /^[\w-]+(?=[ \t]*:)/gm;
const BARE_SCHEDULE = /^(schedule[ \t]*:[ \t]*)([*@][^#\n]*?)[ \t]*(#.*)?$/im;

export function readJobFile(source: string, file: string): { job: JobFile; warnings: string[] } {
  const content = source.replace(/\r\n?/g, '\n');
  const head = FRONT_MATTER.exec(content)?.[0];
  if (!head)
    throw new BadInput(
      `${file}:1: A job starts with front matter, between two lines of "---".\nGive it at least a schedule.`,
    );
  const body = content.slice(head.length + 3).trim();

  const yaml = head
    // To YAML, a bare star starts an alias.
    .replace(BARE_SCHEDULE, '$1"$2"')
    .replace(
      TOP_KEY,
      (key) =>
        KEYS.find((known) => known.toLowerCase() === key.replace(/[_-]/g, '').toLowerCase()) ?? key,
    );
  const placeOf = (key: string): string =>
    `${file}:${yaml.split('\n').findIndex((line) => line.startsWith(key)) + 1 || 1}`;
  const unknown = (yaml.match(TOP_KEY) ?? [])
    .filter((key) => !KEYS.includes(key))
    .map((key) => `${placeOf(key)}: "${key}" is not a key of a job.`);
  let written: z.output<typeof schema>;
  try {
    written = parseSettings(yaml, file, schema);
  } catch (error) {
    throw withSuspects(error, unknown);
  }

  const empty = (['run', 'plan', 'gate'] as const).find(
    (key) => !written[key] && new RegExp(`^${key} *:`, 'm').test(yaml),
  );
  if (empty)
    throw new BadInput(
      `${placeOf(empty)}: "${empty}" has no value.\nGive it one, or remove the key.`,
    );
  if (written.run && written.plan)
    throw new BadInput(
      `${placeOf('plan')}: A job has "run" or "plan", not both.\nMake two jobs of it.`,
    );
  const prompt = written.run || written.plan ? undefined : body;
  if (prompt === '')
    throw withSuspects(
      new BadInput(
        `${file}:1: The job has nothing to do.\nGive it "run", "plan", or a prompt after its front matter.`,
      ),
      unknown,
    );

  const applies: Record<string, unknown> = {
    shell: written.run ?? written.gate,
    stdin: written.run,
    agent: prompt,
    model: prompt,
    toolAllowlist: prompt,
  };
  const idle = Object.keys(written).filter(
    (key) => !KEYS.includes(key) || (key in applies && !applies[key]),
  );
  return {
    job: {
      ...(Object.fromEntries(
        Object.entries(written).filter(([key]) => !idle.includes(key)),
      ) as JobFile),
      prompt,
    },
    warnings: idle.map(
      (key) =>
        `${placeOf(key)}: "${key}" has no effect${KEYS.includes(key) ? ' on this kind of job' : ''}.`,
    ),
  };
}

/** A mistyped key is the likely cause of an error that is about another. */
export function withSuspects(error: unknown, suspects: string[]): unknown {
  return error instanceof BadInput
    ? new BadInput([...suspects.slice(0, 10), error.message].join('\n'), { cause: error })
    : error;
}
