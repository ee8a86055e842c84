import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, ServiceError } from '@temporalio/client';
import { NAMESPACE } from '../embedded/service-state.js';
import { Service, type Endpoint } from '../embedded/service.js';
import { Caller, type KeptOptions } from './options.js';

const MAX_TRIES = 20;

export interface Connected extends Endpoint {
  client: Client;
}

/** A caller's link to the service, made when it is first needed. */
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

  /** Starts the service if need be. */
  connect(): Promise<Connected> {
    return this.own ? Promise.resolve(this.own) : this.attach(this.service.up());
  }

  /** After a call has failed. It does not undo a `kept down`, or replace another build's service. */
  reconnect(): Promise<Connected> {
    return this.own ? Promise.resolve(this.own) : this.attach(this.service.revive());
  }

  /** Makes a call that is safe to repeat, and repeats it if the server dies under it. */
  async insist<T>(call: (link: Connected) => Promise<T>): Promise<T> {
    let link = await this.connect();
    for (let tries = 1; ; tries++) {
      try {
        return await call(link);
      } catch (error) {
        if (!(error instanceof ServiceError) || tries === MAX_TRIES) throw error;
        await sleep(25 * tries);
        link = await this.reconnect();
      }
    }
  }

  async attach(endpoint: Endpoint | Promise<Endpoint>): Promise<Connected> {
    const target = await endpoint;
    const previous = this.current;
    this.current = Promise.resolve(previous).then(async (known) => {
      if (known?.address === target.address) return { ...known, ...target };
      await known?.client.connection.close();
      const channelArgs = {
        'grpc.initial_reconnect_backoff_ms': 100,
        'grpc.max_reconnect_backoff_ms': 500,
        'grpc.enable_http_proxy': 0,
        // A page of a list holds a thousand commitments.
        'grpc.max_receive_message_length': 128 * 2 ** 20,
      };
      // The SDK's own retries outlive a closed connection, and then crash the process. `insist` replaces them.
      const connection = Connection.lazy({
        address: target.address,
        channelArgs,
        interceptors: [],
      });
      return { ...target, client: new Client({ connection, namespace: NAMESPACE }) };
    });
    return this.current;
  }

  async close(): Promise<void> {
    const known = await this.current;
    this.current = undefined;
    await known?.client.connection.close();
  }
}
