// Checking that this machine can do what kept is asked to. It sends no message and spends no token.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { rebootWarning } from '../embedded/autostart.js';
import { messageOf } from '../errors.js';
import { readAuthorship } from '../git/authorship.js';
import { Git } from '../git/git.js';
import { requireRecentGit } from '../git/repository.js';
import {
  joinRegistry,
  MANIFEST,
  probeAll,
  publishProbes,
  readRegistry,
  type Registry,
} from '../oversight/capabilities.js';
import type { Scan } from '../protocol/scan.js';
import { readUserSettings, userSettingsOrDefaults } from '../settings/user.js';
import { shellWord } from '../text.js';
import { OpenTopic } from '../topics/open-topic.js';
import type { Session } from './session.js';
import { serviceStatus } from './status.js';

const GB = 2 ** 30;
const CONNECT_TIMEOUT_MS = 5000;

export interface Check {
  name: string;
  /** After an `error`, kept cannot work here. A `warning` stops only some of it. */
  state: 'ok' | 'warning' | 'error';
  detail: string;
  remedy: string | null;
}

export interface Diagnosis extends Registry {
  checks: Check[];
}

/** `look` gives what is well, or throws a problem whose second line is its remedy. */
async function check(
  name: string,
  severity: Check['state'],
  remedy: string,
  look: () => string | Promise<string>,
): Promise<Check> {
  try {
    return { name, state: 'ok', detail: await look(), remedy: null };
  } catch (error) {
    const [detail = '', ...rest] = messageOf(error).split('\n');
    return { name, state: severity, detail, remedy: rest.join(' ') || remedy };
  }
}

function fail(problem: string): never {
  throw new Error(problem);
}

export async function diagnose(session: Session): Promise<Diagnosis> {
  const { home, env } = session;
  const probes = await probeAll(env);
  let registry = joinRegistry(
    new Map([[os.hostname(), { host: os.hostname(), at: Date.now(), probes }]]),
    Date.now(),
  );
  const git = new Git(session.resolve('.'), env);

  const checks = [
    await check(
      'settings',
      'error',
      'Fix config.yaml.',
      () => `Dates are read in ${readUserSettings(home).timezone}.`,
    ),
    await check('git', 'error', 'Install git 2.38 or later.', () =>
      probes['git']?.status === 'available'
        ? requireRecentGit(git)
        : fail('There is no git that starts.'),
    ),
    await check(
      'git identity',
      'warning',
      'Set user.name and user.email.',
      async () => `Commits are by ${(await readAuthorship(git)).env['GIT_AUTHOR_EMAIL']}.`,
    ),
    await check('Temporal', 'error', `See the logs in ${home.path('service')}`, () =>
      session.ask(async ({ client, host, address }) => {
        await publishProbes(client, host, probes);
        registry = await readRegistry(client, host);
        return `It has run a workflow, at ${address}.`;
      }),
    ),
    ...(await serviceStatus(session)).attention.map((detail): Check => ({
      name: 'service',
      state: 'warning',
      detail,
      remedy: 'See: kept status',
    })),
    await check('start at login', 'warning', 'kept service install', () =>
      rebootWarning(home) ? fail('Nothing starts kept after a reboot.') : 'It is installed.',
    ),
    await checkDisk(home.exists() ? home.root : os.homedir()),
    ...(await checkPrograms(probes)),
    ...(await checkTopics(session)),
  ];
  return { ...registry, checks };
}

function checkDisk(folder: string): Promise<Check> {
  const { bavail, bsize } = fs.statfsSync(folder);
  const free = (bavail * bsize) / GB;
  const words = `${free.toFixed(1)} GB is free for worktrees and logs.`;
  return check(
    'disk',
    free < 0.2 ? 'error' : 'warning',
    'Free some space; this removes old runs: kept clean',
    () => (free < 2 ? fail(`Only ${words}`) : words),
  );
}

function checkPrograms(probes: Scan['probes']): Promise<Check[]> {
  const agents = MANIFEST.filter(
    ({ name, kind }) => kind === 'agent' && probes[name]?.status === 'available',
  ).map(({ name }) => name);
  const broken = MANIFEST.filter(({ name }) => probes[name]?.status === 'broken');
  return Promise.all([
    check('agents', 'warning', `Install one, such as: ${MANIFEST[0]?.remedy}`, () =>
      agents.length > 0
        ? `${agents.join(', ')} can start. Logins are not checked.`
        : fail('No agent CLI starts.'),
    ),
    ...broken.map(({ name, remedy }) =>
      check(name, 'warning', `Try: ${remedy}`, () => fail('It is on PATH, but does not start.')),
    ),
  ]);
}

function checkTopics({ home }: Session): Promise<Check[]> {
  const { topics } = userSettingsOrDefaults(home);
  const look = async (name: string): Promise<string> => {
    const { api, url = api } = new OpenTopic(home, topics, name).settings as {
      api?: string;
      url?: string;
    };
    if (!url) return 'It is set.';
    const { hostname, port, protocol } = new URL(url);
    const socket = net.connect(
      Number(port) || (protocol === 'https:' ? 443 : 80),
      hostname.replace(/^\[|\]$/g, ''),
    );
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return `${hostname} answers. To try its token: kept topic test ${shellWord(name)}`;
    } catch {
      return fail(`${hostname} does not answer.`);
    } finally {
      socket.destroy();
    }
  };
  return Promise.all(
    [...topics.keys()].map((name) =>
      check(
        `topic ${name}`,
        'warning',
        `Check it in ${home.path('config.yaml')}, and the network.`,
        () => look(name),
      ),
    ),
  );
}
