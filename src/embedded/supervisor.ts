// The process that keeps the embedded server and the worker running. `service.ts` starts it.
import { spawn, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import lockfile from 'proper-lockfile';
import { messageOf, present } from '../errors.js';
import { endMarked, endProcess } from '../processes/end.js';
import { readTail, sizeOf } from '../processes/log.js';
import { SERVICE_MARK, serviceMark } from '../processes/marks.js';
import { identify, isRunning } from '../processes/table.js';
import { makeFolder } from '../storage/files.js';
import { Home } from '../storage/home.js';
import { packageFile } from '../storage/package.js';
import { restartDelay, STEADY_MS } from './restarts.js';
import { backUpIfBinaryChanged, choosePorts, isListening, serverArguments } from './server.js';
import {
  addressOf,
  GRACE_MS,
  NAMESPACE,
  ServiceFiles,
  type Ports,
  type Orders,
  type ServiceState,
} from './service-state.js';

const TICK_MS = 250;
const MAX_LOG_BYTES = 20 * 2 ** 20;

type Part = 'server' | 'worker';

const { spec, binary, replaces } = JSON.parse(present(process.argv[2], 'the arguments')) as Orders;
const home = new Home();
const files = new ServiceFiles(home);
const state: ServiceState = {
  spec,
  supervisor: present(identify(process.pid), 'this process'),
  servesUi: false,
  isReady: false,
};
const ready = new Set<Part>();
const stopping = new AbortController();
let hasBeenReady = false;

process.umask(0o077);
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => stopping.abort());

if (await claim()) {
  try {
    await endMarked(serviceMark(home.root));
    const ports = await choosePorts(home);
    publish({ ports });
    await Promise.race([keepRunning('server', ports), keepRunning('worker', ports), watch()]);
  } catch (error) {
    state.failure = messageOf(error);
  }
  stopping.abort();
  ready.clear();
  publish({});
  await endProcess(state.worker, GRACE_MS.worker);
  await endProcess(state.server);
}
process.exit(0);

/** Several commands may start a supervisor at once. One of them stays. */
async function claim(): Promise<boolean> {
  const release = await lockfile.lock(makeFolder(files.path()), {
    stale: 2000,
    retries: { retries: 1000, factor: 1, minTimeout: 25 },
  });
  try {
    const incumbent = files.live();
    if (incumbent && (!replaces || isDeepStrictEqual(incumbent.spec, spec))) return false;
    // Under the lock, so that no command of the old build can bring that one back in between.
    await endProcess(incumbent?.supervisor, GRACE_MS.supervisor);
    files.state.write(state);
    files.down.remove();
    return true;
  } finally {
    await release();
  }
}

/** Not so once KEPT_HOME has been deleted. */
function isInCharge(): boolean {
  return files.state.read()?.supervisor.pid === process.pid;
}

function publish(change: Partial<ServiceState>): void {
  Object.assign(state, change, { isReady: ready.size === 2 });
  hasBeenReady ||= state.isReady;
  try {
    if (isInCharge()) files.state.write(state);
  } catch (error) {
    // A full disk must not take the service down with it.
    console.error(messageOf(error));
  }
}

async function keepRunning(part: Part, ports: Ports): Promise<void> {
  const log = files.path(`${part}.log`);
  let shortLives = 0;
  while (!stopping.signal.aborted && isInCharge()) {
    const startedAt = performance.now();
    const child = start(part, ports, log);
    publish({ [part]: child.pid && identify(child.pid) });
    const end = await new Promise<string>((resolve) => {
      child.once('error', (error) => resolve(error.message));
      child.once('exit', (code, signal) => resolve(signal ?? `exit ${code}`));
    });
    ready.delete(part);
    publish({ [part]: undefined });
    // The worker's git calls outlive it, and would be in the next worker's way.
    if (part === 'worker' && isInCharge()) await endMarked(serviceMark(home.root, part));

    if (!child.killed) shortLives = performance.now() - startedAt > STEADY_MS ? 1 : shortLives + 1;
    const delay = restartDelay(shortLives, hasBeenReady);
    if (delay === undefined)
      throw new Error(
        `The ${part} keeps stopping (${end}). The end of ${log}:\n${readTail(log, 1200).trim()}`,
      );
    await sleep(delay);
  }
}

function start(part: Part, ports: Ports, log: string): ChildProcess {
  const output = fs.openSync(log, 'a');
  const env = { ...process.env, [SERVICE_MARK]: serviceMark(home.root, part).split('=')[1] };
  try {
    return part === 'server' ? startServer(ports, env, output) : startWorker(ports, env, output);
  } finally {
    fs.closeSync(output);
  }
}

/**
 * The limits on V8's young generation and on malloc's arenas save 70 MB, which each spawn would also copy.
 * Without tiers, a regular expression is compiled once and not twice.
 */
function startWorker(ports: Ports, env: NodeJS.ProcessEnv, output: number): ChildProcess {
  const post = { address: addressOf(ports), namespace: NAMESPACE, host: spec.host, api: ports.api };
  const flags = ['--max-semi-space-size=2', '--no-regexp-tier-up'];
  const args = [...flags, packageFile('dist/worker.js'), JSON.stringify(post)];
  const child = spawn(process.execPath, args, {
    env: { ...env, MALLOC_ARENA_MAX: '1' },
    stdio: ['ignore', output, output, 'ipc'],
  });
  child.once('message', () => markReady('worker'));
  return child;
}

function startServer(ports: Ports, env: NodeJS.ProcessEnv, output: number): ChildProcess {
  backUpIfBinaryChanged(home, binary);
  state.servesUi = isUiWanted();
  const child = spawn(binary, serverArguments(home, ports, state.servesUi), {
    // A third fewer collections, for about 20 MB.
    env: { ...env, GOGC: '150' },
    stdio: ['ignore', output, output],
  });

  void (async (): Promise<void> => {
    while (isRunning(child) && !(await isListening(state.servesUi ? ports.ui : ports.grpc)))
      await sleep(20);
    if (isRunning(child)) markReady('server');
    // The Web UI is part of the server, so switching it takes a restart. Runs ride that out.
    while (isRunning(child) && isUiWanted() === state.servesUi) await sleep(TICK_MS);
    child.kill('SIGKILL');
  })();
  return child;
}

function isUiWanted(): boolean {
  return spec.alwaysServesUi || files.isUiWanted();
}

function markReady(part: Part): void {
  ready.add(part);
  publish({});
}

async function watch(): Promise<void> {
  while (!stopping.signal.aborted && isInCharge()) {
    for (const part of ['server', 'worker']) {
      if (sizeOf(files.path(`${part}.log`)) > MAX_LOG_BYTES)
        fs.truncateSync(files.path(`${part}.log`));
    }
    await sleep(4 * TICK_MS, undefined, { signal: stopping.signal }).catch(() => undefined);
  }
}
