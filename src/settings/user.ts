import { parseEnv } from 'node:util';
import { z } from 'zod';
import { readText } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { readUserFile } from '../storage/user-file.js';
import { readSettingsFile } from './yaml-file.js';

const VARIABLE = /\$\{(\w+)\}/g;

export interface UserSettings {
  /** This machine's name, which also names its task queue. */
  host: string;
  /** Whether the Web UI is always served. */
  ui: boolean;
  /** The variables that topics take their secrets from. */
  secretNames: string[];
}

/** `$KEPT_HOME/config.yaml`. */
export function readUserSettings(home: Home): UserSettings {
  const { host: firstHost } = home.open();
  const variables = { ...process.env, ...readHomeEnv(home) };
  const expanded = z.string().transform((text, context) =>
    text.replace(VARIABLE, (reference, name: string) => {
      if (variables[name] === undefined)
        context.addIssue(`${reference} is not set. Set it in ${home.path('.env')}`);
      return variables[name] ?? '';
    }),
  );
  const schema = z.strictObject({
    host: expanded
      .pipe(
        z.string().regex(/^[\w.-]{1,100}$/, 'expected a name of letters, digits, dots and dashes'),
      )
      .optional(),
    ui: z.boolean().default(false),
    topics: z.record(z.string(), z.unknown()).default({}),
  });

  const { host = firstHost, ui, topics } = readSettingsFile(home.path('config.yaml'), schema);
  return {
    host,
    ui,
    secretNames: [...JSON.stringify(topics).matchAll(VARIABLE)].map(([, name = '']) => name),
  };
}

export function readHomeEnv(home: Home): NodeJS.ProcessEnv {
  return parseEnv(readUserFile(home.path('.env'), 1) ?? '');
}

/** An environment less kept's token and the topics' secrets. */
export function withoutKeptSecrets(home: Home, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const names = ['KEPT_TOKEN', ...readUserSettings(home).secretNames];
  const token = readText(home.path('token'))?.trim();
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name, value]) => !names.includes(name) && !(token && value?.includes(token)),
    ),
  );
}
