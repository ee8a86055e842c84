// Reading commitments from Temporal's lists, which need no query for each one.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import type { Commitment } from '../protocol/commitment.js';
import { ATTRIBUTES, WORKFLOWS } from '../protocol/names.js';

export async function searchCommitments(
  client: Client,
  { open, dueBy }: { open: boolean; dueBy?: number },
): Promise<Commitment[]> {
  const query = [
    `WorkflowType = '${WORKFLOWS.commitment}'`,
    open ? "ExecutionStatus = 'Running'" : "ExecutionStatus != 'ContinuedAsNew'",
    ...(dueBy ? [`${ATTRIBUTES.due.name} <= '${new Date(dueBy).toISOString()}'`] : []),
  ].join(' AND ');
  const found: Commitment[] = [];
  for await (const execution of client.workflow.list({ query, pageSize: 1000 })) {
    const commitment = fromMemo(execution);
    if (commitment) found.push(commitment);
  }
  return found.sort((a, b) => Date.parse(a.checkInAt) - Date.parse(b.checkInAt));
}

/** A workflow that was ended from outside has no timer any more, and must not read as pending. */
export function fromMemo({
  memo,
  status,
  closeTime,
}: Omit<WorkflowExecutionInfo, 'raw'>): Commitment | undefined {
  const commitment = memo?.['commitment'] as Commitment | undefined;
  if (commitment?.status !== 'pending' || status.name === 'RUNNING') return commitment;
  return { ...commitment, status: 'withdrawn', closedAt: closeTime?.toISOString() ?? null };
}
