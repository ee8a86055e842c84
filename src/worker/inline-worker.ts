import { AsyncResource } from 'node:async_hooks';
import vm from 'node:vm';
import { Worker } from '@temporalio/worker';
import {
  globalHandlers,
  toDeadlockErrorIfVmTimeout,
} from '@temporalio/worker/lib/workflow/vm-shared';

type Load = (typeof Worker)['getOrCreateBundle'];
type Create = (typeof Worker)['createWorkflowCreator'];

const caller = vm.createContext();
const CALL = new vm.Script('work()');
// A callback that is cut off never leaves its async context, which must not pass to another workflow.
const outside = new AsyncResource('activation');

/** Throws if the part of `work` before its first wait takes longer than `timeout`. */
function within<T>(timeout: number, work: () => T): T {
  caller['work'] = work;
  try {
    return outside.runInAsyncScope(() => CALL.runInContext(caller, { timeout }) as T);
  } catch (error) {
    throw toDeadlockErrorIfVmTimeout(error, timeout);
  }
}

/**
 * A worker whose workflows' sandbox is on the main thread. A thread of their own costs a second heap,
 * and copies every activation twice. A workflow task that does not yield in 5 s still fails.
 * All of a process's workers share the sandbox of the first, with its bundle and its local activities.
 */
export class InlineWorker extends Worker {
  private static bundle: ReturnType<Load> | undefined;
  private static sandbox: ReturnType<Create> | undefined;

  protected static override getOrCreateBundle(...args: Parameters<Load>): ReturnType<Load> {
    return (this.bundle ??= super.getOrCreateBundle(...args));
  }

  protected static override createWorkflowCreator(...args: Parameters<Create>): ReturnType<Create> {
    return (this.sandbox ??= this.createSandbox(...args));
  }

  private static async createSandbox(
    ...[bundle, options, logger]: Parameters<Create>
  ): ReturnType<Create> {
    // Here, `debugMode` only chooses the thread. Each time limit starts a thread too, and the SDK
    // would set one for every call into the sandbox, so there is one around each activation instead.
    const inline = { ...options, debugMode: true, isolateExecutionTimeoutMs: undefined as never };
    const creator = await super.createWorkflowCreator(bundle, inline, logger);
    // For its stack trace query, the SDK would inspect every promise of the process.
    globalHandlers.uninstall();
    return {
      // Another worker may still be using it.
      destroy: () => Promise.resolve(),
      createWorkflow: async (creation) => {
        const workflow = await creator.createWorkflow(creation);
        const activate = workflow.activate.bind(workflow);
        workflow.activate = (activation) =>
          within(options.isolateExecutionTimeoutMs, () => activate(activation));
        return workflow;
      },
    };
  }
}
