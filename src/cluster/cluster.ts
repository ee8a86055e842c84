import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError } from '@temporalio/client';
import { BadInput, messageOf } from '../errors.js';
import { isAlive, type ProcessId } from '../processes/table.js';
import type { ClusterSettings } from '../settings/cluster.js';
import { readUserSettings } from '../settings/user.js';
import { JsonFile, readText } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { targetOf, type Endpoint } from './endpoint.js';

/** For a worker that is being started, and for one that has died and may be restarted. */
const PATIENCE_MS = { start: 3000, restart: 30_000 };

/** What `kept worker` says of itself. */
export interface Presence {
  worker: ProcessId;
  build: string;
  host: string;
  /** The `place` of the cluster that it has joined. */
  place: string;
  /** The port of its HTTP API, once it is ready. */
  api?: number;
}

export function presenceFile(home: Home): JsonFile<Presence> {
  return new JsonFile(home.path('service', 'worker.json'));
}

export function liveWorker(home: Home): Presence | undefined {
  const presence = presenceFile(home).read();
  return isAlive(presence?.worker) ? presence : undefined;
}

/** A cluster and this machine's worker, as a command sees them. It starts neither. */
export class Cluster {
  private constructor(
    private readonly home: Home,
    readonly settings: ClusterSettings,
    private readonly host: string,
  ) {}

  /** `undefined` if the settings name none, or cannot be read, which whatever needs them reports. */
  static of(home: Home): Cluster | undefined {
    if (!readText(home.path('config.yaml'))) return undefined;
    try {
      const { temporal, host } = readUserSettings(home);
      return temporal && new Cluster(home, temporal, host);
    } catch (error) {
      if (error instanceof BadInput) return undefined;
      throw error;
    }
  }

  endpoint(): Endpoint {
    const { host = this.host, api } = liveWorker(this.home) ?? {};
    return {
      ...targetOf(this.home, this.settings),
      host,
      ui: null,
      api: api ? `http://127.0.0.1:${api}` : null,
    };
  }

  get place(): string {
    return `${this.settings.address}, namespace ${this.settings.namespace}`;
  }

  /** Whether the settings have come to name another cluster or namespace since the worker started. */
  hasWorkerElsewhere(): boolean {
    const worker = liveWorker(this.home);
    return worker !== undefined && worker.place !== this.place;
  }

  isServing(): boolean {
    return liveWorker(this.home)?.api !== undefined;
  }

  async requireWorker(awaits: keyof typeof PATIENCE_MS): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS[awaits];
    while (!this.isServing()) {
      if (Date.now() > deadline && !liveWorker(this.home)) {
        throw new Error(
          `This machine, ${this.host}, has no worker. What is open here waits for one.\nStart it with: kept worker`,
        );
      }
      await sleep(50);
    }
  }

  /** A call's failure, in words that name the cluster. Any other error is left as it is. */
  explain(error: Error): Error {
    const cause = [error, error.cause].find(isGrpcServiceError);
    if (!cause || error instanceof BadInput) return error;
    return new BadInput(
      `Cannot use Temporal at ${this.place}: ${messageOf(cause).replace(/ Resolution note: $/, '')}\n` +
        `Check the cluster, and "temporal" in ${this.home.path('config.yaml')}`,
      { cause },
    );
  }
}
