import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { endFamily } from '../../dist/processes/end.js';
import { serviceMark } from '../../dist/processes/marks.js';
import { listProcesses } from '../../dist/processes/table.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A user's machine: a home folder, an environment made from scratch, and one kept service. */
export class Machine {
  constructor(parent = os.tmpdir()) {
    this.folder = fs.realpathSync(fs.mkdtempSync(path.join(parent, 'kept-test-')));
    this.home = path.join(this.folder, 'kept home');
    this.launcher = path.join(ROOT, 'bin/kept.js');
    this.env = {
      PATH: [path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
      HOME: this.folder,
      LANG: 'C.UTF-8',
      GIT_CONFIG_NOSYSTEM: '1',
      KEPT_HOME: this.home,
      KEPT_TEMPORAL_CLI: process.env.KEPT_TEMPORAL_CLI,
      TEST_MACHINE: this.folder,
    };
  }

  configure(settings) {
    fs.mkdirSync(this.home, { recursive: true });
    fs.writeFileSync(path.join(this.home, 'config.next'), JSON.stringify(settings));
    fs.renameSync(path.join(this.home, 'config.next'), path.join(this.home, 'config.yaml'));
  }

  /** A function that calls the HTTP API and gives `{status, body}`. It is far quicker than a command. */
  async api() {
    const { api } = await this.json(['up']);
    const token = fs.readFileSync(path.join(this.home, 'token'), 'utf8').trim();
    return async (route, body, headers = { authorization: `Bearer ${token}` }) => {
      const [method, address] = route.split(' ');
      const text = typeof body === 'string' ? body : JSON.stringify(body);
      const response = await fetch(api + address, {
        method,
        body: text,
        headers: { ...headers, connection: 'close' },
      });
      return { status: response.status, body: await response.json() };
    };
  }

  /** Starts kept. The promise of `{code, stdout, stderr}` also has the `child`. */
  kept(args, { cwd = this.folder, env, input = '' } = {}) {
    const child = spawn(process.execPath, [this.launcher, ...args], {
      cwd,
      env: { ...this.env, ...env },
    });
    child.stdin.on('error', () => {}).end(input);
    const texts = [child.stdout, child.stderr].map(async (stream) =>
      (await stream.setEncoding('utf8').toArray()).join(''),
    );
    const result = Promise.all([once(child, 'exit'), ...texts]).then(
      ([[code], stdout, stderr]) => ({ code, stdout, stderr }),
    );
    return Object.assign(result, { child });
  }

  /** A command's JSON, once it has exited with `code`. */
  async json(args, { code = 0, ...options } = {}) {
    const result = await this.kept([...args, '--json'], options);
    if (result.code !== code || result.stdout === '') {
      throw new Error(
        `kept ${args.join(' ')} was to exit ${code} with JSON, and exited ${result.code}:\n${result.stderr}${result.stdout}`,
      );
    }
    return JSON.parse(result.stdout);
  }

  async temporal(...args) {
    return this.temporalAt(await this.json(['env']), ...args);
  }

  /** Runs Temporal's CLI with what `kept env` has printed. */
  async temporalAt(exports, ...args) {
    const options = { env: { ...this.env, ...exports }, maxBuffer: 2 ** 28 };
    return (await promisify(execFile)(this.env.KEPT_TEMPORAL_CLI, args, options)).stdout;
  }

  /** The ids of those of the named parts of the service that are alive. */
  pids(parts) {
    const state = JSON.parse(fs.readFileSync(path.join(this.home, 'service/state.json'), 'utf8'));
    const rows = listProcesses();
    state.spawner = rows.find(
      (row) => row.parent === state.worker?.pid && row.hasInEnvironment('NODE_CHANNEL_FD='),
    );
    return parts
      .map((part) => state[part])
      .filter((id) => rows.some((row) => row.pid === id?.pid && row.started === id.started))
      .map(({ pid }) => pid);
  }

  /** Sends a signal to the named parts of the service. */
  async signal(parts, name = 'SIGKILL') {
    const live = this.pids(parts);
    for (const pid of live) sendSignal(pid, name);
    return live.length;
  }

  /** The agents and gates that are alive, and whatever they have started. */
  steps() {
    const mine = listProcesses().filter((row) =>
      row.hasInEnvironment(`TEST_MACHINE=${this.folder}`),
    );
    return mine.filter((row) => row.hasInEnvironment('KEPT_RUN_ID='));
  }

  /** The service, its git calls, and the commands, agents and gates that use its home. */
  processes() {
    return listProcesses().filter(
      (row) =>
        row.hasInEnvironment(`KEPT_HOME=${this.home}`) ||
        row.hasInEnvironment(serviceMark(this.home)),
    );
  }

  /** Everything dies at once, as in a power cut. */
  async cutPower() {
    for (let alive; (alive = this.processes()).length > 0;) {
      // Frozen first, so that no wrapper lives to record its command's death.
      for (const name of ['SIGSTOP', 'SIGKILL']) for (const { pid } of alive) sendSignal(pid, name);
    }
  }

  /** The files under KEPT_HOME that hold this text. */
  filesWith(text) {
    const files = fs
      .readdirSync(this.home, { recursive: true })
      .map((name) => path.join(this.home, name));
    return files.filter(
      (file) => fs.statSync(file).isFile() && fs.readFileSync(file).includes(text),
    );
  }

  async dispose() {
    await this.kept(['down']);
    await endFamily(`TEST_MACHINE=${this.folder}`);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function sendSignal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** One machine for a whole test file. */
export function sharedMachine() {
  const machine = new Machine();
  afterAll(() => machine.dispose());
  return machine;
}

/** Gives a function that makes a machine for one test. */
export function freshMachines() {
  const machines = [];
  afterEach(() => Promise.all(machines.splice(0).map((machine) => machine.dispose())));
  return () => machines[machines.push(new Machine()) - 1];
}
