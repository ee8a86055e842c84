import { spawn, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Endpoint } from '../cluster/endpoint.js';
import { BadInput, present } from '../errors.js';
import { endMarked, endProcess } from '../processes/end.js';
import { basicEnvironment } from '../processes/environment.js';
import { FRUGAL_FLAGS } from '../processes/frugal.js';
import { readTail } from '../processes/log.js';
import { serviceMark } from '../processes/marks.js';
import { identify, isAlive, isRunning } from '../processes/table.js';
import { hostWhileOpen } from '../runs/run-folder.js';
import { readUserSettings } from '../settings/user.js';
import { rememberVariables } from '../settings/variables.js';
import { makeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { buildName, packageFile } from '../storage/package.js';
import { findTemporal } from './binary.js';
import {
  addressOf,
  GRACE_MS,
  NAMESPACE,
  ServiceFiles,
  type Orders,
  type Ports,
  type ServiceSpec,
  type ServiceState,
} from './service-state.js';

const START_TIMEOUT_MS = 90_000;
const POLL_MS = 15;
const MAX_SPAWNS = 10;

/** The embedded server and worker of one home, as a command sees them. */
export class Service {
  readonly files: ServiceFiles;

  constructor(
    private readonly home: Home,
    private readonly notify: (message: string) => void,
  ) {
    this.files = new ServiceFiles(home);
  }

  /** Starts the service if it is down, replaces one of another build, and waits until it is ready. */
  async up(): Promise<Endpoint> {
    const spec = this.spec();
    const running = this.files.live();
    if (running && !isDeepStrictEqual(running.spec, spec)) {
      if (running.spec.build !== spec.build)
        this.notify(`Replacing the service of kept ${running.spec.build} with ${spec.build}.`);
      const successor = await this.spawnSupervisor(spec, true);
      while (isRunning(successor) && this.files.live()?.supervisor.pid !== successor.pid)
        await sleep(POLL_MS);
    }
    return this.untilReady(spec);
  }

  isServing(): boolean {
    const state = this.files.live();
    return state !== undefined && isServing(state);
  }

  /** For a command that has lost the service: starts it again, unless it was stopped or gave up. */
  async revive(): Promise<Endpoint> {
    const failure = this.files.state.read()?.failure;
    if (failure && !this.files.live()) throw new Error(failure);
    if (this.files.down.read() || !this.files.state.read()) {
      throw new Error(
        'The service has been stopped. The run is still open, and goes on after: kept up',
      );
    }
    return this.untilReady(this.spec());
  }

  /** Agents and gates are detached, and go on. */
  async down(): Promise<void> {
    const state = this.files.state.read();
    if (!state) return;
    try {
      this.files.down.write(true);
    } finally {
      await endProcess(state.supervisor, GRACE_MS.supervisor);
      await endMarked(serviceMark(this.home.root));
    }
  }

  /** Has the Web UI served until `release` is called or this process ends. */
  async serveUi(): Promise<{ url: string; release: () => void }> {
    this.home.open();
    const request = this.files.uiRequest(process.pid);
    request.write(present(identify(process.pid), 'this process'));
    await this.up();
    const { ui } = await this.untilReady(this.spec(), true);
    return { url: present(ui, 'the Web UI'), release: () => request.remove() };
  }

  /** A typo in the settings must not keep anyone from a service that is running, to stop something there. */
  private spec(): ServiceSpec {
    try {
      return this.wantedSpec();
    } catch (error) {
      const running = this.files.live()?.spec;
      if (error instanceof BadInput && running?.build === buildName()) return running;
      throw error;
    }
  }

  private wantedSpec(): ServiceSpec {
    const settings = readUserSettings(this.home);
    const { host, ui, variableNames, digest } = settings;
    rememberVariables(this.home, variableNames, process.env);
    return {
      build: buildName(),
      host: hostWhileOpen(this.home, this.files.state.read()?.spec.host, host),
      alwaysServesUi: ui,
      digest: digest ? `${digest.at} ${settings.timezone}` : '',
    };
  }

  private async untilReady(spec: ServiceSpec, needsUi = false): Promise<Endpoint> {
    let supervisor: ChildProcess | undefined;
    let spawns = 0;
    for (
      let deadline = Date.now() + START_TIMEOUT_MS;
      Date.now() < deadline;
      await sleep(POLL_MS)
    ) {
      const state = this.files.live();
      if (state && isServing(state) && (state.servesUi || !needsUi))
        return endpointOf(state, state.ports);
      if (state || (supervisor && isRunning(supervisor))) continue;

      const failure = supervisor && this.files.state.read()?.failure;
      if (failure) throw new Error(`The service could not start. ${failure}`);
      if (++spawns > MAX_SPAWNS) break;
      supervisor = await this.spawnSupervisor(spec, false);
      deadline = Date.now() + START_TIMEOUT_MS;
    }
    const lastWords = readTail(this.files.path('supervisor.log'), 800).trim();
    throw new Error(
      `The service did not become ready. Its logs are in ${this.files.path()}\n${lastWords}`.trim(),
    );
  }

  private async spawnSupervisor(spec: ServiceSpec, replaces: boolean): Promise<ChildProcess> {
    const orders: Orders = { spec, replaces, binary: await findTemporal(this.notify) };
    makeFolder(this.files.path());
    const log = fs.openSync(this.files.path('supervisor.log'), 'w', 0o600);
    const script = packageFile('dist/embedded/supervisor.js');
    const child = spawn(process.execPath, [...FRUGAL_FLAGS, script, JSON.stringify(orders)], {
      cwd: '/',
      // It serves every project, so it gets the secrets of none.
      env: { ...basicEnvironment(process.env), KEPT_HOME: this.home.root },
      detached: true,
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    child.unref();
    return child;
  }
}

export function isServing(state: ServiceState): state is ServiceState & { ports: Ports } {
  return state.isReady && isAlive(state.server) && isAlive(state.worker);
}

export function endpointOf(state: ServiceState, ports: Ports): Endpoint {
  return {
    address: addressOf(ports),
    namespace: NAMESPACE,
    host: state.spec.host,
    api: `http://127.0.0.1:${ports.api}`,
    ui: state.servesUi ? `http://127.0.0.1:${ports.ui}` : null,
  };
}
