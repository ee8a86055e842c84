// The worker process: workflows on the shared queue, this machine's activities on its own, and the HTTP API.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { serve } from '@hono/node-server';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createHostActivities, createSharedActivities } from './activities/index.js';
import {
  createOutboxActivities,
  createReminderActivities,
  createSettingsActivities,
} from './activities/messages.js';
import { Kept } from './client/kept.js';
import { prepareNamespace, scheduleSweep } from './embedded/namespace.js';
import { NAMESPACE } from './embedded/service-state.js';
import { messageOf, present } from './errors.js';
import { createApp } from './http/app.js';
import { hostQueue, SHARED_QUEUE } from './protocol/names.js';
import { Announcer } from './runs/announcer.js';
import { RunHost } from './runs/host.js';
import { apiToken } from './settings/secrets.js';
import { Home } from './storage/home.js';
import { Courier } from './topics/courier.js';
import { Outbox } from './topics/outbox.js';

const { values } = parseArgs({
  options: { address: { type: 'string' }, host: { type: 'string' }, api: { type: 'string' } },
});
const address = present(values.address, '--address');
const hostName = present(values.host, '--host');

const logger = new DefaultLogger('WARN');
Runtime.install({ logger });

const connection = await connect();
const client = new Client({ connection, namespace: NAMESPACE });
await prepareNamespace(client);

const home = new Home();
const courier = new Courier(home);
const outbox = new Outbox(home, client, hostName);
const host = new RunHost(home, client, new Announcer(home, client, outbox), (message) =>
  logger.warn(message),
);
const common = { connection, namespace: NAMESPACE, identity: `kept@${hostName}:${process.pid}` };
const workers = await Promise.all([
  Worker.create({
    ...common,
    taskQueue: SHARED_QUEUE,
    workflowBundle: { codePath: fileURLToPath(new URL('workflow-bundle.js', import.meta.url)) },
    activities: {
      ...createSharedActivities(hostName),
      ...createSettingsActivities(home),
      ...createReminderActivities(home, courier),
    },
    // Each topic has a limit of its own, so that those that hang cannot take every place.
    maxConcurrentActivityTaskExecutions: 2000,
    maxHeartbeatThrottleInterval: '600ms',
    maxCachedWorkflows: 300,
    // How long a killed worker's workflows wait for it before another takes them.
    stickyQueueScheduleToStartTimeout: '1s',
  }),
  Worker.create({
    ...common,
    taskQueue: hostQueue(hostName),
    activities: {
      ...createHostActivities(host, outbox),
      ...createOutboxActivities(outbox, courier),
    },
    // The runs set their own limits, and a step that stops another must never wait for a place.
    maxConcurrentActivityTaskExecutions: 2000,
    maxHeartbeatThrottleInterval: '600ms',
  }),
]);

await host.resume();
const running = Promise.all(workers.map((worker) => worker.run()));
await serveApi(Number(present(values.api, '--api')));
process.send?.('ready');
scheduleSweep(client, hostName).catch((error: unknown) =>
  logger.warn(`Could not schedule the sweep: ${messageOf(error)}`),
);
await running;
// Agents and gates are detached, and the next worker attaches to them.
process.exit(0);

async function serveApi(port: number): Promise<void> {
  apiToken(home);
  const kept = new Kept({ cwd: '/' }, { client, address, host: hostName, ui: null, api: null });
  const { fetch } = createApp(kept, () => apiToken(home));
  await once(
    serve({ fetch, port, hostname: '127.0.0.1', overrideGlobalObjects: false }),
    'listening',
  );
}

/** The server starts at the same time as this process. */
async function connect(): Promise<NativeConnection> {
  for (const deadline = Date.now() + 30_000; ; await sleep(50)) {
    try {
      return await NativeConnection.connect({ address });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
