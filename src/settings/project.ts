import path from 'node:path';
import * as z from 'zod';
import { CLI_NAMES, MODEL_NAME, parseCliChoice, type AgentChoice } from '../agents/names.js';
import { readUserFile } from '../storage/user-file.js';
import { command, count, deadline, duration, listOf, shortForms, topicName } from './values.js';
import { parseSettings } from './yaml-file.js';

export const MAX_PARALLEL = 64;
export const PROJECT_FILE = 'kept.yaml';

const pathInRepository = z
  .string()
  .transform((text) => path.posix.normalize(text.trim()).replace(/\/$/, ''))
  .refine(
    (text) => !/^(?:\/|~|\.\.?(?:\/|$)|\.git(?:\/|$)|$)/.test(text),
    'expected a path inside the repository',
  );

const pattern = z.string().trim().min(1).refine(compiles, 'this is not a valid regular expression');

const NEEDS_AGENT = `expected one of ${CLI_NAMES.join(', ')}; or {use: …, model: …}; or {command: "…"}`;

export const agentChoice = z.preprocess(
  (value) => (typeof value === 'string' ? (parseCliChoice(value) ?? value) : value),
  z
    .strictObject(
      {
        use: z.string().trim().toLowerCase().pipe(z.enum(CLI_NAMES)).optional(),
        model: z.string().trim().regex(MODEL_NAME, "expected a model's name").optional(),
        command: command.optional(),
      },
      { error: (issue) => (issue.code === 'invalid_type' ? NEEDS_AGENT : undefined) },
    )
    .register(shortForms, { type: 'string', examples: [...CLI_NAMES] })
    .transform(({ use, model, command: script }, context): AgentChoice => {
      if (use && !script) return { use, ...(model && { model }) };
      if (script && !use && !model) return { command: script };
      context.addIssue(NEEDS_AGENT);
      return z.NEVER;
    }),
);

const schema = z.strictObject({
  agent: agentChoice.optional(),
  fallback: agentChoice.optional(),
  parallel: count(1, MAX_PARALLEL).default(4),
  setup: z.union([z.literal(false), z.literal(''), command]).optional(),
  copy: listOf(pathInRepository).default([]),
  gates: listOf(command).optional(),
  infraPatterns: listOf(pattern).default([]),
  protect: listOf(pathInRepository).default([]),
  retry: z
    .strictObject({
      infra: listOf(duration).prefault(['5s', '30s', '2m', '10m', '30m']),
      fixes: count(0, 20).default(2),
    })
    .prefault({}),
  timeouts: z
    .strictObject({
      agent: deadline.prefault('60m'),
      idle: deadline.prefault('15m'),
      gate: deadline.prefault('30m'),
    })
    .prefault({}),
  permissions: z
    .strictObject({
      access: z.enum(['confined', 'full']).default('confined'),
      allow: listOf(
        z
          .string()
          .trim()
          .regex(/^[^()*\n]+$/, 'expected the start of a command, such as "docker compose"'),
      ).default([]),
      write: listOf(
        z.string().trim().regex(/^~?\//, 'expected a path that starts with / or ~/'),
      ).default([]),
    })
    .prefault({}),
  budgetUsd: z.number().positive().optional(),
  review: z.union([z.boolean(), agentChoice], `expected true, false or an agent`).default(false),
  topic: topicName.optional(),
  reports: z.string().trim().min(1).optional(),
});

/** `kept.yaml`, with its defaults filled in and its durations in milliseconds. */
export type ProjectSettings = z.output<typeof schema>;

const MEANINGS: Record<keyof ProjectSettings, string> = {
  agent:
    'claude, codex, gemini or opencode; {use: …, model: …}; or {command: …}. By default the one installed.',
  fallback: 'The agent that takes over at a usage limit, or when the fixer has run out.',
  parallel: 'How many agents work at once.',
  setup: 'Runs in each new worktree, and again when a lock file changes. false for none.',
  copy: 'Ignored files that a worktree needs. Agents can read them; they never land.',
  gates: 'Commands that every task has to pass before it lands, in order.',
  infraPatterns:
    "Output that shows a failure to be the environment's: text, or a /regular expression/.",
  protect: 'Paths or globs that no task may change.',
  retry:
    "The waits before each retry of a broken environment, and the fixer's turns for each task.",
  timeouts: "For an agent's turn, its time without output, and one gate.",
  permissions: 'What agents may do beyond editing their worktree and running the gates.',
  budgetUsd: 'No turn starts once a run has cost this much.',
  review: 'Has an agent review the whole change: true, or the agent to do it.',
  topic: 'The topic that hears of a quarantine, a question, a long wait and the end of a run.',
  reports: 'A folder of the repository for reports. By default they are under KEPT_HOME.',
};

export function describeKey(key: keyof ProjectSettings): string {
  return MEANINGS[key];
}

/** The file as people write it, for editors. */
export function projectJsonSchema(): object {
  const json = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      const shortForm = shortForms.get(zodSchema);
      if (!shortForm) return;
      const longForm = { ...jsonSchema };
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.anyOf = [longForm, shortForm];
    },
  });
  const properties = Object.entries(MEANINGS).map(([key, description]) => [
    key,
    { description, ...(json.properties?.[key] as object) },
  ]);
  // A file that is all comments holds null.
  return {
    ...json,
    title: PROJECT_FILE,
    type: ['object', 'null'],
    properties: Object.fromEntries(properties) as object,
  };
}

export function defaultProjectSettings(): ProjectSettings {
  return schema.parse({});
}

export function readProjectSettings(root: string): ProjectSettings {
  const file = path.join(root, PROJECT_FILE);
  return parseSettings(readUserFile(file, 1) ?? '', file, schema);
}

/** An entry of `infraPatterns`: plain text in any case, or a regular expression between slashes. */
export function toRegExp(entry: string): RegExp {
  const [, source, flags] = /^\/(.+)\/(i?)$/.exec(entry) ?? [];
  if (source) return new RegExp(source, `${flags}m`);
  return new RegExp(RegExp.escape(entry), 'i');
}

function compiles(entry: string): boolean {
  try {
    toRegExp(entry);
    return true;
  } catch {
    return false;
  }
}
