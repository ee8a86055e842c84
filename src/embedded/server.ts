// How the embedded Temporal server is started.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import getPort from 'get-port';
import { ATTRIBUTES, TYPE_NAMES } from '../protocol/names.js';
import { JsonFile, listFolder, makeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import type { Ports } from './service-state.js';

const BACKUPS_KEPT = 3;
const DATABASE = 'temporal.db';

// The defaults suit a shared cluster: with them a hand-over takes 200 ms and a timer is a second late.
const DYNAMIC_CONFIG = {
  'history.transferProcessorMaxPollRPS': 1000,
  // The default spares the server some work, but makes a reminder up to 300 ms late beside a busy run.
  'history.timerProcessorMaxPollRPS': 1000,
  // Otherwise three reads of the timers within a second count as a jam, and set off a clean-up.
  'history.queueReaderStuckCriticalAttempts': 0,
  // Timers are read this far ahead, and so none is shorter.
  'history.timerProcessorMaxTimeShift': '50ms',
  // The server's own clock stands still while a laptop sleeps. This is how soon it looks at the real one.
  'history.timerProcessorMaxPollInterval': '15s',
  'system.enableActivityEagerExecution': true,
  // Otherwise each row of a list costs a read of the database, and a long list runs into the rate limit.
  'system.forceSearchAttributesCacheRefreshOnRead': false,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // A workflow that keeps failing to replay gets a search attribute, by which `kept status` finds it.
  'system.numConsecutiveWorkflowTaskProblemsToTriggerSearchAttribute': 2,
  'frontend.enableServerVersionCheck': false,
  // Keeps a web page from reaching the HTTP API through a host name of its own.
  'frontend.httpAllowedHosts': ['localhost:*', '127.0.0.1:*'],
};

export function serverArguments(home: Home, ports: Ports, servesUi: boolean): string[] {
  return [
    ...['server', 'start-dev', '--ip', '127.0.0.1', '--port', String(ports.grpc)],
    ...(servesUi ? ['--ui-port', String(ports.ui)] : ['--headless']),
    ...['--db-filename', home.path('temporal', DATABASE), '--log-level', 'error'],
    ...['--disable-config-file', '--disable-config-env'],
    ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
    ...Object.values(ATTRIBUTES).flatMap(({ name, type }) => [
      '--search-attribute',
      `${name}=${TYPE_NAMES[type]}`,
    ]),
    ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => [
      '--dynamic-config-value',
      `${key}=${JSON.stringify(value)}`,
    ]),
  ];
}

/** The ports of last time where they are still free, so that `kept env` stays true. */
export async function choosePorts(home: Home): Promise<Ports> {
  const file = new JsonFile<Ports>(home.path('service', 'ports.json'));
  const last = file.read();
  // Below the range from which the system gives ports to outgoing connections.
  const choose = (preferred: number | undefined): Promise<number> => {
    const others = Array.from({ length: 20 }, () => 20_000 + Math.floor(Math.random() * 10_000));
    return getPort({ host: '127.0.0.1', port: preferred ? [preferred, ...others] : others });
  };
  const ports = {
    grpc: await choose(last?.grpc),
    ui: await choose(last?.ui),
    api: await choose(last?.api),
  };
  if (!isDeepStrictEqual(ports, last)) file.write(ports);
  return ports;
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1');
    const answer = (value: boolean) => (): void => {
      socket.destroy();
      resolve(value);
    };
    socket.once('connect', answer(true)).once('error', answer(false));
  });
}

/** Another server may migrate or damage the database, so it is copied first. No server may be running. */
export function backUpIfBinaryChanged(home: Home, binary: string): void {
  const folder = makeFolder(home.path('temporal'));
  const lastUsed = new JsonFile<string>(path.join(folder, 'binary.json'));
  // Some builds do not know their own version, so the file itself identifies it.
  const { size, mtimeMs } = fs.statSync(binary);
  const identity = `${fs.realpathSync(binary)} ${size} ${mtimeMs}`;
  if (lastUsed.read() === identity) return;

  const files = listFolder(folder).filter((name) => name.startsWith(DATABASE));
  if (files.length > 0) {
    const backups = path.join(folder, 'backups');
    const backup = makeFolder(path.join(backups, new Date().toISOString().replaceAll(':', '-')));
    for (const name of files) fs.copyFileSync(path.join(folder, name), path.join(backup, name));
    for (const old of listFolder(backups).sort().slice(0, -BACKUPS_KEPT))
      fs.rmSync(path.join(backups, old), { recursive: true });
  }
  lastUsed.write(identity);
}
