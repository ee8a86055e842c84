import { parseEnv } from 'node:util';
import { z } from 'zod';
import type { Home } from '../storage/home.js';
import { readUserFile } from '../storage/user-file.js';
import { readSettingsFile } from './yaml-file.js';

const schema = z.strictObject({
  host: z
    .string()
    .regex(/^[\w.-]{1,100}$/, 'expected a name of letters, digits, dots and dashes')
    .optional(),
  ui: z.boolean().default(false),
});

export interface UserSettings {
  /** This machine's name, which also names its task queue. */
  host: string;
  /** Whether the Web UI is always served. */
  ui: boolean;
}

/** `$KEPT_HOME/config.yaml`, with each `${NAME}` filled in. */
export function readUserSettings(home: Home): UserSettings {
  const { host: firstHost } = home.open();
  const variables = { ...process.env, ...readHomeEnv(home) };
  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)\}/g, (_, name: string) => {
      const value = variables[name];
      if (value === undefined)
        throw new Error(`\${${name}} is not set. Set it in ${home.path('.env')}.`);
      return value;
    });
  const { host = firstHost, ui } = readSettingsFile(home.path('config.yaml'), schema, expand);
  return { host, ui };
}

export function readHomeEnv(home: Home): NodeJS.ProcessEnv {
  return parseEnv(readUserFile(home.path('.env'), 1) ?? '');
}
