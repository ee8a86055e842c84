// What a client asks of its machine's worker in order to start a run and to follow it.
// The worker is connected already, whereas Temporal's client takes a command a quarter of a second to load.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
} from '@temporalio/client';
import { causeOf, isUnanswered, typeOf } from '../cluster/failures.js';
import { messageOf } from '../errors.js';
import {
  ATTRIBUTES,
  FAILURES,
  hostQueue,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import { hasEnded, type Progress } from '../protocol/run-state.js';
import type { RunRequest } from '../protocol/steps.js';
import { escapeMarkdown } from '../reports/markdown.js';
import type { Home } from '../storage/home.js';
import { fateOf, handleOf, queryProgress } from './fate.js';
import type { RunHost } from './host.js';
import { ownerOf, RunFolder } from './run-folder.js';

const QUERY_TIMEOUT_MS = 5000;
const OPENING_POLL_MS = 25;
/** Asking Temporal would slow down a run that is opening, so that is done only at every so many polls. */
const POLLS_PER_CALL = 10;

export type Launch =
  /** With `rival`, another run of the plan got there first. */
  { kind: 'open' | 'rival' } | { kind: 'refused'; isBadInput: boolean; reason: string };

export interface LookRequest {
  run: string;
  /** Looks when the run has ended, or after this long. */
  waitMs: number;
  /** Asks for the progress since this revision. */
  after?: number;
}

export type Sight =
  | { kind: 'open'; progress?: Progress }
  /** Its ending is in its folder. */
  | { kind: 'ended' }
  | { kind: 'not-closed'; reason: string };

/** Each call is safe to repeat, and throws only what a repeat may get past. */
export class Desk {
  constructor(
    private readonly home: Home,
    private readonly client: Client,
    private readonly host: string,
    private readonly runs: RunHost,
  ) {}

  /** Starts the workflow for a snapshot, and waits until the run has opened. */
  async launch({ run, plan }: { run: string; plan: string }): Promise<Launch> {
    const folder = new RunFolder(this.home, run);
    const runId = folder.owner.read()?.firstRunId ?? (await this.startWorkflow(folder, plan));
    if (!runId) return { kind: 'rival' };

    const handle = this.client.workflow.getHandle(folder.plan.id, runId);
    for (let polls = 1; !folder.isLatest; polls++) {
      if (polls % POLLS_PER_CALL === 0 && (await handle.describe()).status.name !== 'RUNNING')
        break;
      await sleep(OPENING_POLL_MS);
    }
    if (folder.isLatest || folder.ended.read()) return { kind: 'open' };

    const error: unknown = await handle.result().catch((failure: unknown) => failure);
    if (!(error instanceof WorkflowFailedError)) throw error;
    const type = typeOf(error);
    if (type === FAILURES.alreadyOpen) return { kind: 'rival' };
    return { kind: 'refused', isBadInput: type === FAILURES.badInput, reason: causeOf(error) };
  }

  async look({ run, waitMs, after }: LookRequest): Promise<Sight> {
    const { client } = this;
    const folder = new RunFolder(this.home, run);
    const owner = ownerOf(folder);
    const waits = waitMs > 0 && !folder.settled.read();
    const fate =
      (waits && (await this.runs.fateWithin(run, waitMs))) ||
      (await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, () => fateOf(client, owner)));
    if (fate.kind === 'open') {
      // Once the run has written its ending it is about to close, and a query would replay its history.
      if (after === undefined || folder.ended.read()) return { kind: 'open' };
      const progress = await queryProgress(
        client,
        handleOf(client, owner),
        after,
        QUERY_TIMEOUT_MS,
      );
      const isCurrent = progress?.run.run === run && !hasEnded(progress.run.status);
      return { kind: 'open', progress: isCurrent ? progress : undefined };
    }

    const isClosed =
      folder.settled.read() ??
      (fate.kind === 'ended' && folder.ended.read()?.state.status === fate.state);
    try {
      return { kind: isClosed || (await this.runs.settle(folder)) ? 'ended' : 'open' };
    } catch (error) {
      if (isUnanswered(error)) throw error;
      return { kind: 'not-closed', reason: messageOf(error) };
    }
  }

  private async startWorkflow(folder: RunFolder, plan: string): Promise<string | undefined> {
    const request: RunRequest = { plan, host: this.host, snapshot: folder.key };
    try {
      const handle = await this.client.workflow.start(WORKFLOWS.run, {
        workflowId: folder.plan.id,
        // Temporal hands a workflow's activities straight to its worker only if they share a queue.
        taskQueue: hostQueue(this.host),
        args: [request],
        memo: { snapshot: folder.key },
        staticSummary: escapeMarkdown(folder.snapshot.title),
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
        typedSearchAttributes: [{ key: ATTRIBUTES.kind, value: 'run' }],
      });
      return handle.firstExecutionRunId;
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      // It may be this very run, if the server or the worker died before it could say so.
      const { memo, runId } = await this.client.workflow.getHandle(folder.plan.id).describe();
      return memo?.['snapshot'] === folder.key ? runId : undefined;
    }
  }
}
