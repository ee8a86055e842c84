// A worker: it serves the shared queue, this machine's own, and the HTTP API.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import v8 from 'node:v8';
import { serve as serveHttp } from '@hono/node-server';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { createHostActivities, createSharedActivities } from '../activities/index.js';
import { createJobActivities } from '../activities/jobs.js';
import {
  createLocalActivities,
  createOutboxActivities,
  createReminderActivities,
} from '../activities/messages.js';
import type { DeskCalls } from '../client/ask-desk.js';
import { runErrand } from '../client/errands.js';
import { Kept } from '../client/kept.js';
import type { Target } from '../cluster/endpoint.js';
import { identityOf } from '../cluster/pollers.js';
import { messageOf } from '../errors.js';
import { scheduleBuiltIns, startSweep } from '../firings/built-in.js';
import { JobHost } from '../firings/job-host.js';
import { renewSchedules } from '../firings/schedules.js';
import { createApp } from '../http/app.js';
import { DigestWriter } from '../oversight/digest.js';
import { Meter } from '../oversight/meter.js';
import { hostQueue, SHARED_QUEUE } from '../protocol/names.js';
import { Announcer } from '../runs/announcer.js';
import { Desk } from '../runs/desk.js';
import { RunHost } from '../runs/host.js';
import { MAX_PARALLEL } from '../settings/project.js';
import { apiToken } from '../settings/secrets.js';
import { readUserSettings } from '../settings/user.js';
import { JsonFile, removeOlderThan } from '../storage/files.js';
import { Home } from '../storage/home.js';
import { packageFile } from '../storage/package.js';
import { emptyTrash } from '../storage/trash.js';
import { Courier } from '../topics/courier.js';
import { Outbox } from '../topics/outbox.js';
import { delegateSpawns } from './delegate-spawns.js';
import { InlineWorker } from './inline-worker.js';

/** Where a worker serves. */
export interface Post extends Target {
  host: string;
  /** The port of its HTTP API. */
  api: number;
}

interface Link {
  connection: NativeConnection;
  client: Client;
}

const logger = new DefaultLogger('WARN');
const warn = (message: string): void => logger.warn(message);

/** `metrics` is the address at which Prometheus can read the SDK's. */
export function installRuntime(metrics?: string): void {
  // The heap would otherwise grow fourfold between collections.
  v8.setFlagsFromString('--heap-growing-percent=50');
  Runtime.install({
    logger,
    telemetryOptions: metrics ? { metrics: { prometheus: { bindAddress: metrics } } } : {},
  });
}

export async function connect({ address, namespace, tls, apiKey }: Target): Promise<Link> {
  // kept's payloads are small, and compressing each one only costs time.
  const grpcCompression = { codec: 'none' } as const;
  const connection = await NativeConnection.connect({ address, tls, apiKey, grpcCompression });
  return { connection, client: new Client({ connection, namespace }) };
}

export function homeIdOf(home: Home): Promise<string> {
  return new JsonFile<string>(home.path('service', 'id.json')).once(() =>
    Promise.resolve(randomUUID().slice(0, 8)),
  );
}

/** Works until the process is told to stop. */
export async function serve(
  { connection, client }: Link,
  { address, namespace, host, api }: Post,
  onReady: () => void,
): Promise<void> {
  delegateSpawns();
  const home = new Home();
  const courier = new Courier(home);
  const outbox = new Outbox(home, client, host);
  const runs = new RunHost(home, client, new Announcer(home, client, outbox), warn);
  const jobs = new JobHost(home, client, host, outbox, warn);
  const prune = async (): Promise<void> => {
    await outbox.prune();
    await jobs.sweep();
    await new Meter(home).prune();
    for (const folder of ['stops', 'advisories']) await removeOlderThan(home.path(folder), 90);
    await emptyTrash(home);
  };
  const tidyUp = (): Promise<void> => renewSchedules(client, home, host).finally(prune);

  const common = {
    connection,
    namespace,
    identity: identityOf({ host, homeId: await homeIdOf(home) }),
    // Runs and topics set their own limits, and a step that stops another must never wait for a place.
    maxConcurrentActivityTaskExecutions: 2000,
    maxEagerActivityReservationsPerWorkflowTask: MAX_PARALLEL,
    workflowBundle: { codePath: packageFile('dist/workflow-bundle.js') },
    maxCachedWorkflows: 300,
    // How long a killed worker's workflows wait for it before another takes them.
    stickyQueueScheduleToStartTimeout: '1s',
  } as const;
  const workers = await Promise.all([
    InlineWorker.create({
      ...common,
      taskQueue: SHARED_QUEUE,
      // Each heartbeat is a write, and a topic that hangs keeps 64 sends open.
      maxHeartbeatThrottleInterval: '1500ms',
      activities: {
        ...createSharedActivities(client, host),
        ...createLocalActivities(home, courier),
        ...createReminderActivities(home, courier),
      },
    }),
    InlineWorker.create({
      ...common,
      taskQueue: hostQueue(host),
      maxHeartbeatThrottleInterval: '600ms',
      activities: {
        ...createHostActivities(runs, tidyUp),
        ...createJobActivities(jobs, host, new DigestWriter(home, client, outbox)),
        ...createOutboxActivities(outbox, courier),
      },
    }),
  ]);

  await Promise.all([runs.resume(), jobs.resume()]);
  const running = Promise.all(workers.map((worker) => worker.run()));
  const link = { client, address, namespace, host, ui: null, api: `http://127.0.0.1:${api}` };
  const desk = new Desk(home, client, host, runs);
  await serveApi(home, api, new Kept({ cwd: '/' }, link), {
    launch: (request) => desk.launch(request),
    look: (request) => desk.look(request),
    errand: async (errand) => ({ result: await runErrand(client, errand) }),
  });
  onReady();
  // Besides catching up, it spares the first run or reminder the cost of being the worker's first workflow.
  startSweep(client, host).catch((error: unknown) => warn(`Could not sweep: ${messageOf(error)}`));
  schedule(client, home, host).catch((error: unknown) =>
    warn(`Could not make the Schedules: ${messageOf(error)}`),
  );
  await running;
  // A send that is cut off before its receipt would be made again.
  await courier.drain();
}

async function schedule(client: Client, home: Home, host: string): Promise<void> {
  await scheduleBuiltIns(client, host, readUserSettings(home));
}

async function serveApi(home: Home, port: number, kept: Kept, desk: DeskCalls): Promise<void> {
  apiToken(home);
  const app = createApp(kept, () => apiToken(home));
  for (const name of Object.keys(desk) as (keyof DeskCalls)[])
    app.post(`/desk/${name}`, async (call) => call.json(await desk[name](await call.req.json())));
  await once(serveHttp({ fetch: app.fetch, port, hostname: '127.0.0.1' }), 'listening');
}
