import * as z from 'zod';
import type { AgentChoice } from '../agents/names.js';
import { BadInput } from '../errors.js';
import type { Home } from '../storage/home.js';
import { readUserFile } from '../storage/user-file.js';
import { clusterSchema, type ClusterSettings } from './cluster.js';
import { agentChoice } from './project.js';
import { DEFAULT_INBOX, INBOX, topicSchema, type Topic } from './topics.js';
import {
  duration,
  durationUpTo,
  listOf,
  systemTimeZone,
  timeOfDay,
  timeZone,
  topicName,
} from './values.js';
import { expand, namesIn, readVariables } from './variables.js';
import { parseSettings } from './yaml-file.js';

export interface UserSettings {
  /** This machine's name, which also names its task queue. */
  host: string;
  /** Absent for the embedded server. */
  temporal?: ClusterSettings;
  timezone: string;
  /** Whether the Web UI is always served. */
  ui: boolean;
  topics: Map<string, Topic>;
  reminders: { retry: number[]; dryRun: boolean };
  /** The daily digest, at so many minutes after midnight. */
  digest?: { at: number; topic: string };
  /** The model that rules on unclear stops. */
  stopGate?: { judge: AgentChoice; timeout: number };
  /** The variables that the file takes values from. */
  variableNames: string[];
  /** Those of them that topics use, or that hold the cluster's key. */
  secretNames: string[];
}

const reminders = z
  .strictObject({
    retry: listOf(duration, 4)
      .refine((waits) => waits.length > 0, 'expected the waits between the five attempts')
      .prefault(['10s', '1m', '10m', '1h']),
    dryRun: z.boolean().default(false),
  })
  .prefault({});

const schema = z
  .strictObject({
    host: z
      .string()
      .regex(/^[\w.-]{1,100}$/, 'expected a name of letters, digits, dots and dashes')
      .optional(),
    temporal: clusterSchema.optional(),
    timezone: timeZone.optional(),
    ui: z.boolean().default(false),
    topics: z
      .record(topicName, topicSchema)
      .refine(
        (topics) => (topics[INBOX]?.type ?? INBOX) === INBOX,
        'the topic "inbox" has to have the type inbox',
      )
      .default({}),
    reminders,
    stopGate: z
      .strictObject({ judge: agentChoice, timeout: durationUpTo('45s').prefault('20s') })
      .optional(),
    digest: z
      .strictObject({ at: timeOfDay.prefault('08:00'), topic: topicName.default(INBOX) })
      .optional(),
  })
  .refine(
    ({ digest, topics }) =>
      !digest || digest.topic === INBOX || Object.hasOwn(topics, digest.topic),
    { path: ['digest', 'topic'], error: 'there is no such topic' },
  );

/** Every send reads the file anew, and a burst of them should parse it once. */
let last: { file: string; source: string; settings: UserSettings } | undefined;

/** `$KEPT_HOME/config.yaml`. */
export function readUserSettings(home: Home): UserSettings {
  const { host: firstHost } = home.open();
  const file = home.path('config.yaml');
  const text = readUserFile(file, 1) ?? '';
  const variableNames = namesIn(text.replace(/^\s*#.*/gm, ''));
  const variables = variableNames.length > 0 ? readVariables(home) : {};
  const source = JSON.stringify([
    file,
    firstHost,
    text,
    variableNames.map((name) => variables[name]),
  ]);
  if (last?.source === source) return last.settings;

  // A topic's variables are filled in when it is used, so that a missing one stops no other.
  const written = parseSettings(text, file, schema, (key, value) =>
    key === 'topics' ? value : expand(value, variables, home),
  );
  let zone = written.timezone;
  const settings: UserSettings = {
    ...written,
    host: written.host ?? firstHost,
    // The system's takes long to look up, and most commands need none.
    get timezone(): string {
      return (zone ??= systemTimeZone());
    },
    topics: new Map(Object.entries({ [INBOX]: DEFAULT_INBOX, ...written.topics })),
    variableNames,
    secretNames: [
      ...namesIn(JSON.stringify(written.topics)),
      ...variableNames.filter((name) => {
        const value = variables[name]?.trim();
        return value && written.temporal?.apiKey?.includes(value);
      }),
    ],
  };
  last = { file, source, settings };
  return settings;
}

/** For what has to go on while the file is broken. `kept status` says that it is. */
export function userSettingsOrDefaults(
  home: Home,
): Pick<UserSettings, 'temporal' | 'timezone' | 'topics' | 'reminders' | 'secretNames'> {
  try {
    return readUserSettings(home);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    if (last?.file === home.path('config.yaml')) return last.settings;
    return {
      secretNames: [],
      timezone: systemTimeZone(),
      topics: new Map([[INBOX, DEFAULT_INBOX]]),
      // The file may well ask for a dry run.
      reminders: reminders.parse({ dryRun: true }),
    };
  }
}
