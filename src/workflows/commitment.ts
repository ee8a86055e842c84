import {
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  workflowInfo,
} from '@temporalio/workflow';
import {
  begin,
  type Carried,
  type Commitment,
  type CommitmentInput,
} from '../protocol/commitment.js';
import { FAILURES } from '../protocol/names.js';
import { handleUpdates } from './commitment/updates.js';
import { Keeper } from './commitment/keeper.js';
import { rootCause } from './host.js';
import { local } from './sending.js';

/** Far below Temporal's limit, and quick to replay. */
const MAX_HISTORY = 1000;

/** Reminds a topic of a promise when its date comes, and stays open until it is delivered or withdrawn. */
export async function commitment(input: CommitmentInput, carried?: Carried): Promise<Commitment> {
  const opening = open(input, carried);
  handleUpdates(opening);
  const keeper = await opening;
  // Cancelling the workflow withdraws the commitment.
  CancellationScope.current().cancelRequested.catch(() => keeper.close('withdrawn'));

  await CancellationScope.nonCancellable(async () => {
    const isOver = (): boolean => !keeper.isOpen || workflowInfo().historyLength > MAX_HISTORY;
    const repeat = async (
      name: string,
      nextAt: () => number,
      act: () => Promise<void>,
    ): Promise<void> => {
      while (await until(name, nextAt, isOver)) await act();
    };
    await Promise.all([
      repeat(
        'Until the reminder',
        () => keeper.remindAt,
        () => keeper.remind(),
      ),
      repeat(
        'Until the nudge',
        () => keeper.nudgeAt,
        () => keeper.nudge(),
      ),
    ]);
    keeper.rest();
    await condition(allHandlersFinished);
  });
  if (keeper.isOpen) await continueAsNew<typeof commitment>(input, keeper.carried);
  return keeper.commitment;
}

/** Checks the terms, unless a client that shares the worker's settings has. */
async function open(input: CommitmentInput, carried: Carried | undefined): Promise<Keeper> {
  if (carried) return new Keeper(carried, input.run);
  const { run, ...written } = { ...input };
  if (run !== undefined && !(typeof run?.host === 'string' && typeof run.plan === 'string'))
    throw ApplicationFailure.nonRetryable(
      'run: this is set by kept run --check-in.',
      FAILURES.badInput,
    );
  const terms = await local
    .readTerms(written, workflowInfo().startTime.getTime())
    .catch((error: unknown) => {
      throw rootCause(error);
    });
  return new Keeper(begin(workflowInfo().workflowId, terms, run, Date.now()), run);
}

/** Sleeps until a time that updates can move. Gives `false` if the wait is over for another reason. */
async function until(
  summary: string,
  nextAt: () => number,
  isOver: () => boolean,
): Promise<boolean> {
  while (!isOver()) {
    const at = nextAt();
    if (Date.now() >= at) return true;
    const hasChanged = (): boolean => isOver() || nextAt() !== at;
    await (at === Infinity
      ? condition(hasChanged)
      : condition(hasChanged, at - Date.now(), { summary }));
  }
  return false;
}
