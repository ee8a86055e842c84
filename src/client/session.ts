import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Cluster } from '../cluster/cluster.js';
import { clientFor, type Endpoint } from '../cluster/endpoint.js';
import { causeOf, isUnanswered } from '../cluster/failures.js';
import { recentWorkers } from '../cluster/pollers.js';
import { Service } from '../embedded/service.js';
import { askDesk } from './ask-desk.js';
import { patienceFor, runErrand, type Errand, type ErrandName, type ResultOf } from './errands.js';
import { Caller, type KeptOptions } from './options.js';

export const MAX_TRIES = 20;
const ANSWER_TIMEOUT_MS = 20_000;

export interface Connected extends Endpoint {
  client: Client;
}

/** A caller's link to the embedded service or to a cluster, made when it is first needed. */
export class Session extends Caller {
  readonly service: Service;
  private current: Promise<Connected> | undefined;

  /** `own` is the worker's link, for the client that serves its HTTP API. */
  constructor(
    options: KeptOptions,
    private readonly own?: Connected,
  ) {
    super(options);
    this.service = new Service(this.home, this.notify);
  }

  get cluster(): Cluster | undefined {
    return Cluster.of(this.home);
  }

  /** Whether this machine's worker is up. */
  isServing(): boolean {
    return (this.cluster ?? this.service).isServing();
  }

  /** Starts the embedded service if need be. */
  private async find(): Promise<Endpoint> {
    return this.own ?? this.cluster?.endpoint() ?? this.service.up();
  }

  /** After a call has failed. It does not undo a `kept down`, or replace another build's service. */
  private async findAgain(): Promise<Endpoint> {
    return this.own ?? this.cluster?.endpoint() ?? this.service.revive();
  }

  /** `find`, for what only this machine's worker can do. */
  async findWorker(): Promise<Endpoint> {
    await this.cluster?.requireWorker('start');
    return this.find();
  }

  async findWorkerAgain(): Promise<Endpoint> {
    await this.cluster?.requireWorker('restart');
    return this.findAgain();
  }

  async connect(): Promise<Connected> {
    return this.attach(await this.find());
  }

  /** Makes a call that is safe to repeat, and repeats it if the server dies under it. */
  async insist<T>(call: (link: Connected) => Promise<T>): Promise<T> {
    let link = await this.connect();
    for (let tries = 1; ; tries++) {
      try {
        return await call(link);
      } catch (error) {
        if (!isUnanswered(error)) throw error;
        if (tries === MAX_TRIES)
          throw (
            this.cluster?.explain(error) ??
            new Error(`Temporal keeps refusing a call: ${causeOf(error)}`, { cause: error })
          );
        await sleep(25 * tries);
        link = await this.attach(await this.findAgain());
      }
    }
  }

  /** `insist`, for a call that some worker has to answer, and that would wait for ever in a cluster with none. */
  async ask<T>(call: (link: Connected) => Promise<T>): Promise<T> {
    if (!this.cluster || this.isServing()) return this.insist(call);
    const remedy = 'Start one with: kept worker';
    if ((await this.insist(({ client }) => recentWorkers(client))).length === 0)
      throw new Error(`The cluster has no worker, so nothing was done.\n${remedy}`);
    const silence = sleep(ANSWER_TIMEOUT_MS, undefined, { ref: false }).then(() => {
      throw new Error(`No worker has answered, so this may not have been done.\n${remedy}`);
    });
    return Promise.race([this.insist(call), silence]);
  }

  /**
   * Hands an errand to this machine's worker, unless this session is connected itself or the worker elsewhere. If that
   * fails or is slow, `directly` makes the same call, and so gives the error that is to be shown.
   */
  async delegate<Name extends ErrandName>(
    errand: Errand<Name>,
    directly: (call: (link: Connected) => Promise<ResultOf<Name>>) => Promise<ResultOf<Name>>,
    endpoint?: Endpoint,
  ): Promise<ResultOf<Name>> {
    const isDirect = this.own || this.current || this.cluster?.hasWorkerElsewhere();
    const worker = isDirect ? undefined : (endpoint ?? (await this.find()));
    const signal = AbortSignal.timeout(patienceFor(errand));
    const answer =
      worker?.api &&
      (await askDesk(this.home, worker, 'errand', errand, signal).catch(() => undefined));
    return answer
      ? (answer.result as ResultOf<Name>)
      : directly(({ client }) => runErrand(client, errand));
  }

  attach(target: Endpoint): Promise<Connected> {
    if (this.own) return Promise.resolve(this.own);
    this.current = Promise.resolve(this.current).then(async (known) => {
      if (known?.address === target.address && known.namespace === target.namespace)
        return { ...known, ...target };
      await known?.client.connection.close();
      return { ...target, client: clientFor(target) };
    });
    return this.current;
  }

  async close(): Promise<void> {
    const known = await this.current;
    this.current = undefined;
    await known?.client.connection.close();
  }
}
