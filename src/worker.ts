// The worker process: workflows on the shared queue, this machine's activities on its own, and the HTTP API.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import v8 from 'node:v8';
import { serve } from '@hono/node-server';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createHostActivities, createSharedActivities } from './activities/index.js';
import { createJobActivities } from './activities/jobs.js';
import {
  createOutboxActivities,
  createReminderActivities,
  createLocalActivities,
} from './activities/messages.js';
import { Kept } from './client/kept.js';
import { prepareNamespace } from './embedded/namespace.js';
import { NAMESPACE } from './embedded/service-state.js';
import { messageOf, present } from './errors.js';
import { scheduleBuiltIns } from './firings/built-in.js';
import { JobHost } from './firings/job-host.js';
import { renewSchedules } from './firings/schedules.js';
import { createApp } from './http/app.js';
import { DigestWriter } from './oversight/digest.js';
import { Meter } from './oversight/meter.js';
import { hostQueue, SHARED_QUEUE } from './protocol/names.js';
import { Announcer } from './runs/announcer.js';
import { RunHost } from './runs/host.js';
import { apiToken } from './settings/secrets.js';
import { readUserSettings } from './settings/user.js';
import { removeOlderThan } from './storage/files.js';
import { Home } from './storage/home.js';
import { emptyTrash } from './storage/trash.js';
import { Courier } from './topics/courier.js';
import { Outbox } from './topics/outbox.js';

const { values } = parseArgs({
  options: { address: { type: 'string' }, host: { type: 'string' }, api: { type: 'string' } },
});
const address = present(values.address, '--address');
const hostName = present(values.host, '--host');

// The heap would otherwise grow fourfold between collections.
v8.setFlagsFromString('--heap-growing-percent=50');
// For workflows only, whose contexts are yet to be made: the SDK maps a stack for their every promise.
v8.setFlagsFromString('--stack-trace-limit=0');

const logger = new DefaultLogger('WARN');
Runtime.install({ logger });

const connection = await connect();
const client = new Client({ connection, namespace: NAMESPACE });
await prepareNamespace(client);

const home = new Home();
const courier = new Courier(home);
const outbox = new Outbox(home, client, hostName);
const warn = (message: string): void => logger.warn(message);
const host = new RunHost(home, client, new Announcer(home, client, outbox), warn);
const jobs = new JobHost(home, client, hostName, outbox, warn);
const common = { connection, namespace: NAMESPACE, identity: `kept@${hostName}:${process.pid}` };
const workers = await Promise.all([
  Worker.create({
    ...common,
    taskQueue: SHARED_QUEUE,
    workflowBundle: { codePath: fileURLToPath(new URL('workflow-bundle.js', import.meta.url)) },
    activities: {
      ...createSharedActivities(hostName),
      ...createLocalActivities(home, courier),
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
      ...createHostActivities(host, tidyUp),
      ...createJobActivities(jobs, hostName, new DigestWriter(home, client, outbox)),
      ...createOutboxActivities(outbox, courier),
    },
    // The runs set their own limits, and a step that stops another must never wait for a place.
    maxConcurrentActivityTaskExecutions: 2000,
    maxHeartbeatThrottleInterval: '600ms',
  }),
]);

await Promise.all([host.resume(), jobs.resume()]);
const running = Promise.all(workers.map((worker) => worker.run()));
await serveApi(Number(present(values.api, '--api')));
process.send?.('ready');
schedule().catch((error: unknown) => warn(`Could not make the Schedules: ${messageOf(error)}`));
await running;
// A send that is cut off before its receipt would be made again.
await courier.drain();
// Agents and gates are detached, and the next worker attaches to them.
process.exit(0);

async function schedule(): Promise<void> {
  await scheduleBuiltIns(client, hostName, readUserSettings(home));
  await renewSchedules(client, home, hostName);
}

async function tidyUp(): Promise<void> {
  await outbox.prune();
  await jobs.sweep();
  await new Meter(home).prune();
  for (const folder of ['stops', 'advisories']) await removeOlderThan(home.path(folder), 90);
  await renewSchedules(client, home, hostName);
  await emptyTrash(home);
}

async function serveApi(port: number): Promise<void> {
  apiToken(home);
  const kept = new Kept({ cwd: '/' }, { client, address, host: hostName, ui: null, api: null });
  const { fetch } = createApp(kept, () => apiToken(home));
  await once(serve({ fetch, port, hostname: '127.0.0.1' }), 'listening');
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
