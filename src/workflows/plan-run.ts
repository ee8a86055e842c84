import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  continueAsNew,
  defineQuery,
  isCancellation,
  setHandler,
  TemporalFailure,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { FINAL } from '../protocol/extras.js';
import { ATTRIBUTES, FAILURES, MESSAGES } from '../protocol/names.js';
import { isComplete, type EndState, type Progress, type RunState } from '../protocol/run-state.js';
import type { RunRequest } from '../protocol/steps.js';
import { describeError, onHost, rootCause } from './host.js';
import { Board } from './run/board.js';
import { Dispatcher } from './run/dispatcher.js';
import { Herald } from './run/herald.js';
import { findHost } from './run/placement.js';
import { hasReview, isApproved, review } from './run/review.js';
import { handleSteering } from './run/steering.js';
import type { Counters } from './run/steps.js';

/** What a run hands to itself when its history starts anew. */
interface Carried {
  state: RunState;
  revision: number;
  counters: Counters;
  told?: string[];
}

interface RunResult {
  state: 'succeeded';
  summary: string;
  branch: string;
  report: string;
}

const progress = defineQuery<Progress | null, [after?: number]>(MESSAGES.progress);

/** Runs a plan. It completes only if everything has landed, green; otherwise it fails and says why. */
export async function planRun(request: RunRequest, carried?: Carried): Promise<RunResult> {
  const { host, board, dispatcher } = await open(request, carried);
  const herald = new Herald(board, host, carried?.told ?? []);
  let isClosing = false;
  handleSteering(board, dispatcher, () => isClosing);

  let end: EndState;
  try {
    await dispatcher.runTasks();
    if (board.ready.length > 0) await startAnew({ ...request, host }, board, dispatcher, herald);
    if (board.state.tasks.every(isComplete)) {
      if (hasReview(board)) await review(board, dispatcher);
      if (board.state.gates.length > 0) await dispatcher.runFinalCheck();
    }
    end = isGreen(board) ? 'succeeded' : 'failed';
  } catch (error) {
    if (!(error instanceof TemporalFailure)) throw error;
    end = isCancellation(error) ? 'cancelled' : 'failed';
    if (end === 'failed') board.state.error = describeError(error);
  }

  isClosing = true;
  await herald.finish();
  return CancellationScope.nonCancellable(() => close(host, board, end)).finally(() =>
    dispatcher.untilGone(),
  );
}

async function open(
  request: RunRequest,
  carried?: Carried,
): Promise<{ host: string; board: Board; dispatcher: Dispatcher }> {
  if (typeof (request as RunRequest | null | undefined)?.plan !== 'string') {
    throw ApplicationFailure.nonRetryable(
      'The input has to be {"plan": "/absolute/path/to/plan.md"}.',
      FAILURES.badInput,
    );
  }
  setHandler(progress, () => null);
  const { workflowId, runId, firstExecutionRunId: firstRunId } = workflowInfo();

  // Once a run has claimed its plan it has to close, so a cancellation waits for the claim.
  const { host, opening } = await CancellationScope.nonCancellable(async () => {
    const isPlaced = carried !== undefined || request.snapshot !== undefined;
    const name = (isPlaced && request.host) || (await findHost(request));
    return {
      host: name,
      opening: await onHost(name, 'Open the run').openRun(request, {
        workflowId,
        runId,
        firstRunId,
      }),
    };
  }).catch((error: unknown) => {
    throw rootCause(error);
  });

  const board = new Board(opening, carried?.state ?? opening.state, carried?.revision ?? 1);
  setHandler(progress, (after) => board.progress(after ?? 0), {
    description: 'The state of the run and of its tasks.',
  });
  upsertMemo({ plan: opening.about.plan, branch: opening.about.branch });
  upsertSearchAttributes([
    { key: ATTRIBUTES.kind, value: 'run' },
    { key: ATTRIBUTES.state, value: board.state.status },
    { key: ATTRIBUTES.repository, value: opening.about.repository },
    { key: ATTRIBUTES.host, value: host },
  ]);
  const counters = carried?.counters ?? { steps: 0, worktrees: 0, freeWorktrees: [] };
  return { host, board, dispatcher: new Dispatcher(board, host, counters) };
}

async function startAnew(
  request: RunRequest,
  board: Board,
  dispatcher: Dispatcher,
  herald: Herald,
): Promise<never> {
  await herald.finish();
  await dispatcher.rest();
  return continueAsNew<typeof planRun>(request, {
    state: board.state,
    revision: board.revision,
    counters: dispatcher.counters,
    told: herald.told,
  });
}

function isGreen(board: Board): boolean {
  const { tasks, gates, extras } = board.state;
  return (
    tasks.every(isComplete) &&
    extras.every(({ state }) => state !== 'quarantined') &&
    (!hasReview(board) || isApproved(board)) &&
    (gates.length === 0 || board.record(FINAL).state === 'landed')
  );
}

async function close(host: string, board: Board, end: EndState): Promise<RunResult> {
  const ending = { ...board.state, status: end, endedAt: Date.now() };
  const { state, report } = await onHost(host, 'Clean up and write the report').closeRun(ending);
  Object.assign(board.state, { ...state, status: board.state.status });
  board.setStatus(state.status);

  const summary = board.summary();
  upsertMemo({ summary });
  if (state.status === 'cancelled') throw new CancelledFailure(summary);
  if (state.status !== 'succeeded')
    throw ApplicationFailure.nonRetryable(`${summary}. Report: ${report}`, FAILURES.runFailed);
  return { state: 'succeeded', summary, branch: board.opening.about.branch, report };
}
