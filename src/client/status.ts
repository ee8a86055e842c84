import { liveWorker, type Cluster } from '../cluster/cluster.js';
import type { Endpoint } from '../cluster/endpoint.js';
import { NAMESPACE } from '../embedded/service-state.js';
import { endpointOf, isServing } from '../embedded/service.js';
import { isAlive, type ProcessId } from '../processes/table.js';
import { RunFolder } from '../runs/run-folder.js';
import { buildName } from '../storage/package.js';
import { homeProblems, troubledWorkflows } from './attention.js';
import type { Session } from './session.js';

export interface ServiceStatus {
  running: boolean;
  /** `host:port` of Temporal's gRPC service. */
  address: string | null;
  namespace: string;
  /** The Web UI's URL, while it is served. */
  ui: string | null;
  /** The HTTP API's URL. */
  api: string | null;
  pids: { supervisor: number | null; server: number | null; worker: number | null };
  /** The service's build while it runs, and otherwise this command's. */
  build: string;
  home: string;
  attention: string[];
}

type Parts = Pick<ServiceStatus, 'running' | 'pids' | 'attention'> & {
  endpoint: Endpoint | undefined;
  build: string | undefined;
};

/** It starts nothing. */
export async function serviceStatus(session: Session): Promise<ServiceStatus> {
  const { cluster, home } = session;
  const { running, pids, endpoint, build, attention } = cluster
    ? partsInCluster(session, cluster)
    : embeddedParts(session);
  if (endpoint && (running || cluster))
    attention.unshift(...(await troubledWorkflows(session, endpoint)));
  if (build && build !== buildName()) {
    const remedy = cluster
      ? 'Restart the worker to bring it up to date.'
      : 'The next one that needs the service replaces it.';
    attention.push(`This command is kept ${buildName()}. ${remedy}`);
  }
  const open = build ? 0 : RunFolder.open(home).length;
  if (open > 0)
    attention.push(
      `${open === 1 ? 'One run is' : `${open} runs are`} open, and will go on after: kept ${cluster ? 'worker' : 'up'}`,
    );

  return {
    running,
    address: endpoint?.address ?? null,
    namespace: endpoint?.namespace ?? NAMESPACE,
    ui: endpoint?.ui ?? null,
    api: endpoint?.api ?? null,
    pids,
    build: build ?? buildName(),
    home: home.root,
    attention: [...attention, ...homeProblems(home)],
  };
}

function embeddedParts({ service }: Session): Parts {
  const state = service.files.state.read();
  const pidOf = (id: ProcessId | undefined): number | null => (id && isAlive(id) ? id.pid : null);
  const pids = {
    supervisor: pidOf(state?.supervisor),
    server: pidOf(state?.server),
    worker: pidOf(state?.worker),
  };
  const live = pids.supervisor ? state : undefined;
  const running = live !== undefined && isServing(live);
  const attention: string[] = [];
  if (live) {
    if (!running) attention.push('The service is starting, or restarting one of its parts.');
  } else if (state?.failure) attention.push(`The service gave up. ${state.failure}`);
  else if (pids.server ?? pids.worker)
    attention.push('The supervisor has died. Start it again with: kept up');
  const endpoint = live?.ports && endpointOf(live, live.ports);
  return { running, pids, endpoint, build: live?.spec.build, attention };
}

function partsInCluster({ home, service }: Session, cluster: Cluster): Parts {
  const presence = liveWorker(home);
  const attention = [
    !presence && 'This machine has no worker. Start it with: kept worker',
    cluster.hasWorkerElsewhere() &&
      `This machine's worker does not serve ${cluster.place}, which the settings now name. Restart it.`,
    service.files.live() &&
      'The embedded service still runs, but no command reaches it. To stop it: kept down',
  ];
  return {
    running: cluster.isServing(),
    pids: { supervisor: null, server: null, worker: presence?.worker.pid ?? null },
    endpoint: cluster.endpoint(),
    build: presence?.build,
    attention: attention.flatMap((item) => item || []),
  };
}
