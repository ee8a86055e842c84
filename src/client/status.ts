import { liveWorker, type Cluster } from '../cluster/cluster.js';
import type { Endpoint } from '../cluster/endpoint.js';
import { NAMESPACE } from '../embedded/service-state.js';
import { endpointOf, isServing } from '../embedded/service.js';
import { messageOf } from '../errors.js';
import { JobFolder } from '../firings/job-folder.js';
import { isAlive, type ProcessId } from '../processes/table.js';
import { ATTRIBUTES } from '../protocol/names.js';
import { RunFolder } from '../runs/run-folder.js';
import { readUserSettings } from '../settings/user.js';
import type { Home } from '../storage/home.js';
import { buildName } from '../storage/package.js';
import { shellWord, some } from '../text.js';
import { Inbox } from '../topics/inbox.js';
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

function homeProblems(home: Home): string[] {
  if (!home.exists()) return [];
  const unread = new Inbox(home).countNew();
  const problems =
    unread > 0
      ? [`The inbox has ${unread} new message${unread === 1 ? '' : 's'}. See: kept inbox`]
      : [];
  const failing = JobFolder.all(home).filter(
    ({ job, health }) => job.read()?.enabled && health.read()?.failures,
  );
  if (failing.length > 0)
    problems.push(
      `The last firing of ${some(failing.map(({ name }) => name))} has failed. See: kept job list`,
    );
  try {
    readUserSettings(home);
    return problems;
  } catch (error) {
    return [
      ...problems,
      `No topic but the inbox is sent anything until this is mended: ${messageOf(error)}`,
    ];
  }
}

/** What to look for in Temporal, and what to say of each workflow that is found. */
const TROUBLES: [query: string, describe: (id: string) => string][] = [
  [
    "TemporalReportedProblems IN ('category=WorkflowTaskFailed')",
    (id) =>
      `This build cannot replay the workflow ${id}. Go back to the build that started it, or end it with: temporal workflow terminate -w ${id}`,
  ],
  [
    `${ATTRIBUTES.state.name} = 'undelivered'`,
    (id) =>
      `The reminder of the commitment ${id} is undelivered. Mend its topic, then: kept commitment resend ${id}`,
  ],
];
const MAX_TOLD = 10;

async function troubledWorkflows(session: Session, endpoint: Endpoint): Promise<string[]> {
  const { client } = await session.attach(endpoint);
  const search = async ([query, describe]: (typeof TROUBLES)[number]): Promise<string[]> => {
    const found: string[] = [];
    for await (const { workflowId } of client.workflow.list({
      query: `ExecutionStatus = 'Running' AND ${query}`,
      pageSize: MAX_TOLD + 1,
    })) {
      if (found.length === MAX_TOLD) return [...found, 'There are more like these.'];
      found.push(describe(shellWord(workflowId)));
    }
    return found;
  };
  try {
    return (
      await client.withDeadline(Date.now() + 3000, () => Promise.all(TROUBLES.map(search)))
    ).flat();
  } catch (error) {
    return [`The server does not answer: ${messageOf(error)}`];
  }
}
