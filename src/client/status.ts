import { buildName } from '../build.js';
import { NAMESPACE } from '../embedded/service-state.js';
import { endpointOf, isServing, type Endpoint } from '../embedded/service.js';
import { messageOf } from '../errors.js';
import { isAlive, type ProcessId } from '../processes/table.js';
import { RunFolder } from '../runs/run-folder.js';
import type { Session } from './session.js';

export interface ServiceStatus {
  running: boolean;
  /** `host:port` of Temporal's gRPC service. */
  address: string | null;
  namespace: string;
  /** The Web UI's URL, while it is served. */
  ui: string | null;
  pids: { supervisor: number | null; server: number | null; worker: number | null };
  /** The service's build while it runs, and otherwise this command's. */
  build: string;
  home: string;
  attention: string[];
}

/** It starts nothing. */
export async function serviceStatus(session: Session): Promise<ServiceStatus> {
  const state = session.service.files.state.read();
  const pidOf = (id: ProcessId | undefined): number | null => (id && isAlive(id) ? id.pid : null);
  const pids = {
    supervisor: pidOf(state?.supervisor),
    server: pidOf(state?.server),
    worker: pidOf(state?.worker),
  };
  const endpoint = state?.ports && pids.supervisor ? endpointOf(state, state.ports) : undefined;
  const running = Boolean(endpoint && state && isServing(state));
  const build = endpoint && state ? state.spec.build : buildName();

  const attention: string[] = [];
  if (endpoint && running) attention.push(...(await stuckWorkflows(session, endpoint)));
  else if (pids.supervisor)
    attention.push('The service is starting, or restarting one of its parts.');
  else if (state?.failure) attention.push(`The service gave up. ${state.failure}`);
  else if (pids.server ?? pids.worker)
    attention.push('The supervisor has died. Start it again with: kept up');
  if (build !== buildName())
    attention.push(
      `This command is kept ${buildName()}. The next one that needs the service replaces it.`,
    );

  const open = pids.supervisor ? 0 : RunFolder.open(session.home).length;
  if (open > 0)
    attention.push(
      `${open === 1 ? 'One run is' : `${open} runs are`} open, and will go on after: kept up`,
    );

  const { root: home } = session.home;
  return {
    running,
    address: endpoint?.address ?? null,
    namespace: NAMESPACE,
    ui: endpoint?.ui ?? null,
    pids,
    build,
    home,
    attention,
  };
}

async function stuckWorkflows(session: Session, endpoint: Endpoint): Promise<string[]> {
  const { client } = await session.attach(endpoint);
  const query =
    "ExecutionStatus = 'Running' AND TemporalReportedProblems IN ('category=WorkflowTaskFailed')";
  const problems: string[] = [];
  try {
    await client.withDeadline(Date.now() + 3000, async () => {
      for await (const { workflowId } of client.workflow.list({ query })) {
        problems.push(
          `This build cannot replay the workflow ${workflowId}. Go back to the build that started it, or end it with: temporal workflow terminate -w ${workflowId}`,
        );
      }
    });
  } catch (error) {
    problems.push(`The server does not answer: ${messageOf(error)}`);
  }
  return problems;
}
