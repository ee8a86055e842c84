// Starting and reading the workflow of one commitment. Both are safe to repeat.
import {
  WithStartWorkflowOperation,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
} from '@temporalio/client';
import { unstick } from '../cluster/sticky.js';
import {
  COMMITMENT_MESSAGES as NAMES,
  type Carried,
  type Commitment,
  type CommitmentInput,
} from '../protocol/commitment.js';
import { SHARED_QUEUE, WORKFLOW_TASK_TIMEOUT_MS, WORKFLOWS } from '../protocol/names.js';
import { escapeMarkdown } from '../reports/markdown.js';
import { fromMemo } from './search.js';

/** `undefined` if one with this id has come and gone. */
export async function startCommitment(
  client: Client,
  { id, request, begun }: { id: string; request: CommitmentInput; begun?: Carried },
): Promise<Commitment | undefined> {
  const startWorkflowOperation = new WithStartWorkflowOperation(WORKFLOWS.commitment, {
    workflowId: id,
    args: begun ? [request, begun] : [request],
    taskQueue: SHARED_QUEUE,
    workflowIdConflictPolicy: 'USE_EXISTING',
    workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    staticSummary: escapeMarkdown([...request.text].slice(0, 80).join('')),
  });
  // Its failure is also the update's, which is the one that is reported.
  startWorkflowOperation.workflowHandle().catch(() => undefined);
  try {
    const created = await client.workflow.executeUpdateWithStart<
      () => Promise<Commitment>,
      Commitment,
      []
    >(NAMES.confirm, { startWorkflowOperation });
    // Its reminder is for any worker that is free.
    await unstick(client, id);
    return created;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
    throw error;
  }
}

export async function findCommitment(client: Client, id: string): Promise<Commitment | undefined> {
  const handle = client.workflow.getHandle(id);
  try {
    const execution = await handle.describe();
    if (execution.type !== WORKFLOWS.commitment) return undefined;
    const noted = fromMemo(execution);
    // The memo is a step behind only while an attempt is under way.
    const isCurrent =
      execution.status.name !== 'RUNNING' || (noted && !execution.raw.pendingActivities?.length);
    return isCurrent ? noted : ((await handle.query<Commitment | null>(NAMES.show)) ?? undefined);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}
