import { isAlive, type ProcessId } from '../processes/table.js';
import { JsonFile, listFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';

export const NAMESPACE = 'default';

/** How long each gets to stop. The worker lets its sends finish, and the supervisor waits for it. */
export const GRACE_MS = { worker: 16_000, supervisor: 20_000 };

/** What a service is started with. A command that wants anything else replaces the service. */
export interface ServiceSpec {
  build: string;
  host: string;
  alwaysServesUi: boolean;
  /** When the digest is due, which the worker schedules as it starts. */
  digest: string;
}

/** What a command gives a new supervisor. */
export interface Orders {
  spec: ServiceSpec;
  binary: string;
  /** Whether it takes over from one with another spec. */
  replaces: boolean;
}

export interface Ports {
  grpc: number;
  ui: number;
  api: number;
}

/** Written by the supervisor alone. */
export interface ServiceState {
  spec: ServiceSpec;
  supervisor: ProcessId;
  server?: ProcessId;
  worker?: ProcessId;
  ports?: Ports;
  servesUi: boolean;
  isReady: boolean;
  /** Why the supervisor gave up. */
  failure?: string;
}

/** The files through which commands and the supervisor talk. */
export class ServiceFiles {
  readonly state: JsonFile<ServiceState>;
  /** Exists while the service is down because the user said so. */
  readonly down: JsonFile<true>;

  constructor(private readonly home: Home) {
    this.state = new JsonFile(this.path('state.json'));
    this.down = new JsonFile(this.path('down.json'));
  }

  path(...parts: string[]): string {
    return this.home.path('service', ...parts);
  }

  /** The state, if its supervisor is alive. */
  live(): ServiceState | undefined {
    const state = this.state.read();
    return isAlive(state?.supervisor) ? state : undefined;
  }

  /** The Web UI is served while a process that has written one of these is alive. */
  uiRequest(pid: number | string): JsonFile<ProcessId> {
    return new JsonFile(this.path('ui', `${pid}.json`));
  }

  isUiWanted(): boolean {
    const requests = listFolder(this.path('ui'))
      .flatMap((name) => /^(\d+)\.json$/.exec(name)?.[1] ?? [])
      .map((pid) => this.uiRequest(pid));
    const stale = requests.filter((request) => !isAlive(request.read()));
    for (const request of stale) request.remove();
    return requests.length > stale.length;
  }
}

export function addressOf(ports: Ports): string {
  return `127.0.0.1:${ports.grpc}`;
}
