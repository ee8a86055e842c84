import type { Client } from '@temporalio/client';
import { ATTRIBUTES, WORKFLOWS } from '../protocol/names.js';
import type { RunStatus } from '../protocol/run-state.js';
import { endStateOf } from '../runs/fate.js';

export interface RunSummary {
  id: string;
  state: RunStatus;
  /** Like `repository` and `branch`, `null` for a run that was refused at its start. */
  plan: string | null;
  repository: string | null;
  branch: string | null;
  host: string | null;
  summary: string | null;
  startedAt: string;
  endedAt: string | null;
}

/** Open runs first, then the most recently ended. The list can be a second behind. */
export async function listRuns(client: Client, limit: number): Promise<RunSummary[]> {
  const query = `WorkflowType = '${WORKFLOWS.run}' AND ExecutionStatus != 'ContinuedAsNew'`;
  const runs: RunSummary[] = [];
  for await (const {
    workflowId,
    status,
    memo,
    typedSearchAttributes: attributes,
    startTime,
    closeTime,
  } of client.workflow.list({ query })) {
    const noted = (key: string): string | null =>
      typeof memo?.[key] === 'string' ? memo[key] : null;
    runs.push({
      id: workflowId,
      state:
        endStateOf(status.name) ??
        (attributes.get(ATTRIBUTES.state) === 'paused' ? 'paused' : 'running'),
      plan: noted('plan'),
      repository: attributes.get(ATTRIBUTES.repository) ?? null,
      branch: noted('branch'),
      host: attributes.get(ATTRIBUTES.host) ?? null,
      summary: noted('summary'),
      startedAt: startTime.toISOString(),
      endedAt: closeTime?.toISOString() ?? null,
    });
    if (runs.length >= limit) break;
  }
  return runs;
}
