// The worker process: workflows on the shared queue, and this machine's activities on its own.
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createHostActivities, createSharedActivities } from './activities/index.js';
import { prepareNamespace, scheduleSweep } from './embedded/namespace.js';
import { NAMESPACE } from './embedded/service-state.js';
import { messageOf, present } from './errors.js';
import { hostQueue, SHARED_QUEUE } from './protocol/names.js';
import { RunHost } from './runs/host.js';
import { Home } from './storage/home.js';

const { values } = parseArgs({
  options: { address: { type: 'string' }, host: { type: 'string' } },
});
const address = present(values.address, '--address');
const hostName = present(values.host, '--host');

const logger = new DefaultLogger('WARN');
Runtime.install({ logger });

const connection = await connect();
const client = new Client({ connection, namespace: NAMESPACE });
await prepareNamespace(client);

const host = new RunHost(new Home(), client, (message) => logger.warn(message));
const common = { connection, namespace: NAMESPACE, identity: `kept@${hostName}:${process.pid}` };
const workers = await Promise.all([
  Worker.create({
    ...common,
    taskQueue: SHARED_QUEUE,
    workflowBundle: { codePath: fileURLToPath(new URL('workflow-bundle.js', import.meta.url)) },
    activities: createSharedActivities(hostName),
    maxCachedWorkflows: 300,
    // How long a killed worker's workflows wait for it before another takes them.
    stickyQueueScheduleToStartTimeout: '1s',
  }),
  Worker.create({
    ...common,
    taskQueue: hostQueue(hostName),
    activities: createHostActivities(host),
    // The runs set their own limits, and a step that stops another must never wait for a place.
    maxConcurrentActivityTaskExecutions: 2000,
    maxHeartbeatThrottleInterval: '600ms',
  }),
]);

await host.resume();
const running = Promise.all(workers.map((worker) => worker.run()));
process.send?.('ready');
scheduleSweep(client, hostName).catch((error: unknown) =>
  logger.warn(`Could not schedule the sweep: ${messageOf(error)}`),
);
await running;
// Agents and gates are detached, and the next worker attaches to them.
process.exit(0);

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
