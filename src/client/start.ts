import { setTimeout as sleep } from 'node:timers/promises';
import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
} from '@temporalio/client';
import type { AgentFlags } from '../agents/lineup.js';
import { BadInput } from '../errors.js';
import { requireRepository } from '../git/repository.js';
import type { Strictness } from '../plan/plan.js';
import {
  ATTRIBUTES,
  FAILURES,
  SHARED_QUEUE,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import type { RunRequest } from '../protocol/steps.js';
import { escapeMarkdown } from '../reports/markdown.js';
import { fateOf, resultOf } from '../runs/fate.js';
import { RunFolder } from '../runs/run-folder.js';
import { takeSnapshot, type Snapshot } from '../runs/snapshot.js';
import { recordTrust } from '../runs/trust.js';
import { removeFolder } from '../storage/files.js';
import { causeOf, typeOf } from './failures.js';
import { latestRun } from './locate.js';
import { ownerOf } from './observe.js';
import type { Session } from './session.js';

const RIVAL_TIMEOUT_MS = 60_000;

export interface StartRequest {
  file: string;
  /** Where to look for the repository. */
  within: string[];
  allowsNoGates: boolean;
  flags: AgentFlags;
  order: Strictness | undefined;
}

/** Gives the plan's open run, starting one if it has none. */
export async function startRun(
  session: Session,
  { file: shownAs, within, ...options }: StartRequest,
): Promise<RunFolder> {
  const { env } = session;
  const file = session.resolve(shownAs);
  const repository = await requireRepository(within, env);
  let snapshot: Snapshot | undefined;

  for (const deadline = Date.now() + RIVAL_TIMEOUT_MS; ; await sleep(50)) {
    // An open run goes by its own snapshot, whatever has become of the files since.
    const latest = latestRun(session, repository, file);
    if (latest && !latest.settled.read()) {
      const fate = await session.insist(({ client }) => fateOf(client, ownerOf(latest)));
      if (fate.kind === 'open' && !latest.stopped.read()) return latest;
    }

    snapshot ??= await takeSnapshot({
      home: session.home,
      file,
      shownAs,
      repository,
      env,
      ...options,
    });
    const folder = RunFolder.fresh(session.home);
    if (await launch(session, folder, snapshot, file)) return folder;
    await removeFolder(folder.path);
    if (Date.now() > deadline) {
      throw new Error(
        `Another run of this plan is open, but does not answer.\nEnd it with: temporal workflow terminate -w ${folder.plan.id}`,
      );
    }
  }
}

/** Gives `false` if another run of the plan got there first. */
async function launch(
  session: Session,
  folder: RunFolder,
  snapshot: Snapshot,
  file: string,
): Promise<boolean> {
  const { host } = await session.connectHere();
  recordTrust(session.home, snapshot.repository, session.env, snapshot.planPath);
  folder.fill(snapshot, session.env);
  const request: RunRequest = { plan: file, host, snapshot: folder.key };

  const runId = await session.insist(({ client }) => startWorkflow(client, folder, request));
  return (
    runId !== undefined && session.insist(({ client }) => untilOpen(session, client, folder, runId))
  );
}

async function startWorkflow(
  client: Client,
  folder: RunFolder,
  request: RunRequest,
): Promise<string | undefined> {
  try {
    const handle = await client.workflow.start(WORKFLOWS.run, {
      workflowId: folder.plan.id,
      taskQueue: SHARED_QUEUE,
      args: [request],
      memo: { snapshot: folder.key },
      staticSummary: escapeMarkdown(folder.snapshot.title),
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      typedSearchAttributes: [{ key: ATTRIBUTES.kind, value: 'run' }],
    });
    return handle.firstExecutionRunId;
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    // It may be this very run, if the server died before it could say so.
    const { memo, runId } = await client.workflow.getHandle(folder.plan.id).describe();
    return memo?.['snapshot'] === folder.key ? runId : undefined;
  }
}

async function untilOpen(
  session: Session,
  client: Client,
  folder: RunFolder,
  runId: string,
): Promise<boolean> {
  const waiting = new AbortController();
  let end: { error?: unknown } | undefined;
  resultOf(client, folder.plan.id, runId, waiting.signal).then(
    () => (end = {}),
    (error: unknown) => (end = { error }),
  );
  try {
    while (!folder.isLatest && !end)
      await (session.isServing() ? sleep(10) : session.reconnectHere());
  } finally {
    waiting.abort();
  }
  if (folder.isLatest || folder.ended.read()) return true;

  const error = end?.error;
  if (!(error instanceof WorkflowFailedError)) throw error;
  const type = typeOf(error);
  if (type === FAILURES.alreadyOpen) return false;
  throw type === FAILURES.badInput
    ? new BadInput(causeOf(error))
    : new Error(`The run could not start: ${causeOf(error)}`);
}
