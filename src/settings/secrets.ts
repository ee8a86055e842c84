// kept's own secrets, and keeping them from agents and gates.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { hasCode } from '../errors.js';
import { secretValues } from '../oversight/credentials.js';
import { basicEnvironment } from '../processes/environment.js';
import { readText } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { tlsFilesOf } from './cluster.js';
import { readUserSettings, userSettingsOrDefaults } from './user.js';
import { readHomeEnv, readVariables } from './variables.js';

/** The files that no agent is to read. */
export function secretFiles(home: Home): string[] {
  const { temporal } = userSettingsOrDefaults(home);
  const own = ['.env', 'token', 'webhook-secret', 'config.yaml', 'service/variables.json'];
  const tlsKey = temporal && tlsFilesOf(home, temporal).key;
  return [...own.map((name) => home.path(name)), ...(tlsKey ? [tlsKey] : [])];
}

/** The bearer token of the HTTP API. */
export function apiToken(home: Home): string {
  return secretIn(home.path('token'), () => `kept_${randomBytes(32).toString('base64url')}`);
}

/** Signs the messages of a webhook topic that has no `secret` of its own. */
export function webhookSecret(home: Home): string {
  return secretIn(home.path('webhook-secret'), () => `whsec_${randomBytes(32).toString('base64')}`);
}

function secretIn(file: string, make: () => string): string {
  const known = readText(file)?.trim();
  if (known) return known;
  // Linked into place, so that two processes agree on one, and neither sees half of it.
  const draft = `${file}.${process.pid}`;
  fs.writeFileSync(draft, `${make()}\n`, { mode: 0o600, flush: true });
  try {
    if (known === '') fs.rmSync(file, { force: true });
    fs.linkSync(draft, file);
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  } finally {
    fs.rmSync(draft);
  }
  return secretIn(file, make);
}

/** The values that kept knows to be secret: its own, the topics', and those in `.env` that are named so. */
export function knownSecrets(home: Home): string[] {
  const { topics, secretNames, temporal } = userSettingsOrDefaults(home);
  const variables = readVariables(home);
  const written = [...topics.values()].flatMap(
    (topic) => ('token' in topic ? topic.token : 'secret' in topic ? topic.secret : []) ?? [],
  );
  const basics = basicEnvironment(variables);
  return [
    ...['token', 'webhook-secret'].flatMap((name) => readText(home.path(name))?.trim() ?? []),
    ...secretNames.flatMap((name) => (name in basics ? [] : (variables[name] ?? []))),
    ...written.filter((value) => !value.includes('${')),
    ...(temporal?.apiKey ? [temporal.apiKey] : []),
    ...secretValues(readHomeEnv(home)),
  ];
}

/** An environment less kept's token and the topics' secrets. */
export function withoutKeptSecrets(home: Home, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const names = ['KEPT_TOKEN', ...readUserSettings(home).secretNames];
  const token = readText(home.path('token'))?.trim();
  const others = Object.entries(env).filter(
    ([name, value]) => !names.includes(name) && !(token && value?.includes(token)),
  );
  // A topic's command may well use ${HOME}.
  return { ...basicEnvironment(env), ...Object.fromEntries(others) };
}
