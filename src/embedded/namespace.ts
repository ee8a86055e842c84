import type { Client } from '@temporalio/client';
import { msToTs } from '@temporalio/common';

const RETENTION = '90 days';

export async function prepareNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  await client.workflowService.updateNamespace({
    namespace,
    config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
  });
}
