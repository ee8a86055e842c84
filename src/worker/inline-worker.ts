import { Worker } from '@temporalio/worker';
import { globalHandlers } from '@temporalio/worker/lib/workflow/vm-shared';

type Create = (typeof Worker)['createWorkflowCreator'];

/**
 * A worker whose workflows' sandbox is on the main thread. A thread of their own costs a second heap,
 * and copies every activation twice. The SDK still fails a workflow task that does not yield in 5 s.
 */
export class InlineWorker extends Worker {
  protected static override async createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<Create>
  ): ReturnType<Create> {
    // Here, `debugMode` only chooses the thread.
    const inline = { ...options, debugMode: true };
    const creator = await super.createWorkflowCreator(bundle, inline, logger);
    // For its stack trace query, the SDK would inspect every promise of the process.
    globalHandlers.uninstall();
    return creator;
  }
}
