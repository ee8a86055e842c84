// The values of config.yaml's `${NAME}`s.
import { isDeepStrictEqual, parseEnv } from 'node:util';
import { BadInput } from '../errors.js';
import { JsonFile } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { readUserFile } from '../storage/user-file.js';

const VARIABLE = /\$\{(\w+)\}/g;

export function namesIn(text: string): string[] {
  return [...new Set([...text.matchAll(VARIABLE)].map(([, name = '']) => name))];
}

export function expand(text: string, variables: NodeJS.ProcessEnv, home: Home): string {
  return text.replace(VARIABLE, (reference, name: string) => {
    const value = variables[name];
    if (value) return value;
    throw new BadInput(`${reference} is not set. Set it in ${home.path('.env')}`);
  });
}

export function readHomeEnv(home: Home): NodeJS.ProcessEnv {
  return parseEnv(readUserFile(home.path('.env'), 1) ?? '');
}

function remembered(home: Home): JsonFile<NodeJS.ProcessEnv> {
  return new JsonFile(home.path('service', 'variables.json'));
}

export function readVariables(home: Home): NodeJS.ProcessEnv {
  return { ...remembered(home).read(), ...process.env, ...readHomeEnv(home) };
}

/** The service has none of the user's environment, and a reminder may be due long after their shell is gone. */
export function rememberVariables(home: Home, names: string[], env: NodeJS.ProcessEnv): void {
  const file = remembered(home);
  const before = file.read() ?? {};
  const inFile = names.length > 0 ? readHomeEnv(home) : {};
  const values = names.flatMap((name) => {
    const value = env[name] || before[name];
    return value && !(name in inFile) ? [[name, value]] : [];
  });
  const after = Object.fromEntries(values) as NodeJS.ProcessEnv;
  if (!isDeepStrictEqual(before, after)) file.write(after);
}
