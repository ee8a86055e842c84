// `kept worker`: a worker of a cluster, which something else restarts.
import lockfile from 'proper-lockfile';
import { Cluster, liveWorker, presenceFile, type Presence } from '../cluster/cluster.js';
import { clientFor, type Endpoint } from '../cluster/endpoint.js';
import { prepareNamespace } from '../cluster/namespace.js';
import { recentWorkers } from '../cluster/pollers.js';
import { choosePorts } from '../embedded/server.js';
import { ServiceFiles } from '../embedded/service-state.js';
import { BadInput, messageOf, present } from '../errors.js';
import { endMarked } from '../processes/end.js';
import { basicEnvironment } from '../processes/environment.js';
import { SERVICE_MARK, serviceMark } from '../processes/marks.js';
import { identify } from '../processes/table.js';
import { hostWhileOpen } from '../runs/run-folder.js';
import { readUserSettings } from '../settings/user.js';
import { rememberVariables } from '../settings/variables.js';
import { makeFolder } from '../storage/files.js';
import { Home } from '../storage/home.js';
import { buildName } from '../storage/package.js';
import { connect, homeIdOf, installRuntime, serve } from './serve.js';

const JOIN_TIMEOUT_MS = 75_000;

/** Returns once the process has been told to stop, and its sends have finished. */
export async function work(
  metrics: string | undefined,
  onReady: (endpoint: Endpoint) => void,
): Promise<void> {
  const home = new Home();
  const { host, variableNames } = readUserSettings(home);
  const cluster = Cluster.of(home);
  if (!cluster) {
    throw new BadInput(
      `${home.path('config.yaml')} names no cluster.\nAdd "temporal: {address: HOST:7233}" to it, or use the embedded service: kept up`,
    );
  }
  const presence = await claim(home, host, cluster.place);
  const endpoint = cluster.endpoint();
  await join(home, endpoint).catch((error: Error) => {
    throw cluster.explain(error);
  });

  rememberVariables(home, variableNames, process.env);
  // It serves every project, so it keeps the secrets of none.
  const basics = basicEnvironment(process.env);
  for (const name of Object.keys(process.env))
    if (!(name in basics) && !name.startsWith('SSL_CERT_')) delete process.env[name];
  process.env['KEPT_HOME'] = home.root;
  process.env[SERVICE_MARK] = serviceMark(home.root, 'worker').split('=')[1];
  // The git calls of a worker that was killed would be in this one's way.
  await endMarked(serviceMark(home.root, 'worker'));

  try {
    installRuntime(metrics);
  } catch (cause) {
    throw new BadInput(
      `Cannot serve metrics at ${metrics}: ${messageOf(cause)}\nGive a free address, such as 127.0.0.1:9464.`,
      { cause },
    );
  }
  const { api } = await choosePorts(home);
  await serve(await connect(endpoint), { ...endpoint, api }, () => {
    presenceFile(home).write({ ...presence, api });
    onReady(cluster.endpoint());
  });
}

/** Two workers of one home would each take the other's steps for lost. */
async function claim(home: Home, host: string, place: string): Promise<Presence> {
  const release = await lockfile.lock(makeFolder(home.path('service')), { retries: 5 });
  try {
    if (new ServiceFiles(home).live()) {
      throw new BadInput(
        'The embedded service is running, and its commitments and open runs do not move to the cluster.\nOnce you can do without them: kept down',
      );
    }
    const other = liveWorker(home);
    if (other)
      throw new BadInput(`${home.root} has a worker already, process ${other.worker.pid}.`);
    const presence = {
      worker: present(identify(process.pid), 'this process'),
      build: buildName(),
      host: hostWhileOpen(home, presenceFile(home).read()?.host, host),
      place,
    };
    presenceFile(home).write(presence);
    return presence;
  } finally {
    await release();
  }
}

async function join(home: Home, endpoint: Endpoint): Promise<void> {
  const client = clientFor(endpoint);
  try {
    const workers = await client.withDeadline(Date.now() + JOIN_TIMEOUT_MS, async () => {
      await prepareNamespace(client);
      return recentWorkers(client);
    });
    const ownId = await homeIdOf(home);
    if (workers.some(({ host, homeId }) => host === endpoint.host && homeId !== ownId)) {
      throw new BadInput(
        `Another worker has the host name ${endpoint.host}, or had it in the last 90 s.\nSet another "host" in ${home.path('config.yaml')}`,
      );
    }
  } finally {
    await client.connection.close();
  }
}
