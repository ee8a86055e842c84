// What can be asked of a commitment, from kept or from Temporal's own tools.
import { ApplicationFailure, defineQuery, defineUpdate, setHandler } from '@temporalio/workflow';
import {
  COMMITMENT_MESSAGES as NAMES,
  type Commitment,
  type PassOutcome,
} from '../../protocol/commitment.js';
import { FAILURES } from '../../protocol/names.js';
import { rootCause } from '../host.js';
import { local } from '../sending.js';
import type { Keeper } from './keeper.js';

type Moved = { checkInAt?: unknown } | null | undefined;

export function handleUpdates(opening: Promise<Keeper>): void {
  let opened: Keeper | undefined;
  opening.then(
    (keeper) => (opened = keeper),
    () => undefined,
  );

  const refuse = (problem: string, type: string = FAILURES.conflict): never => {
    throw ApplicationFailure.nonRetryable(problem, type);
  };
  const requireOpen = (unless?: Commitment['status']): void => {
    const status = opened?.commitment.status ?? 'pending';
    if (status !== 'pending' && status !== unless) refuse(`The commitment is already ${status}.`);
  };
  const change = (
    name: string,
    description: string,
    validator: (input: Moved) => void,
    act: (keeper: Keeper, input: Moved) => Promise<void>,
  ): void =>
    setHandler(
      defineUpdate<Commitment, [Moved]>(name),
      async (input) => {
        const keeper = await opening;
        await act(keeper, input);
        return keeper.commitment;
      },
      { description, validator },
    );

  setHandler(defineQuery<Commitment | null>(NAMES.show), () => opened?.commitment ?? null);
  change(
    NAMES.confirm,
    'Answers once the timer exists.',
    () => undefined,
    () => Promise.resolve(),
  );
  change(
    NAMES.deliver,
    'The promise was kept.',
    () => requireOpen('delivered'),
    (keeper) => keeper.close('delivered'),
  );
  change(
    NAMES.withdraw,
    'The promise is off.',
    () => requireOpen('withdrawn'),
    (keeper) => keeper.close('withdrawn'),
  );
  change(
    NAMES.reschedule,
    'Moves the date. Input: {"checkInAt": "friday 5pm"}',
    (input) => {
      requireOpen();
      if (typeof input?.checkInAt !== 'string')
        refuse('checkInAt: expected a date.', FAILURES.badInput);
    },
    async (keeper, input) => {
      const date = await local.readDate(input?.checkInAt, Date.now()).catch((error: unknown) => {
        throw rootCause(error);
      });
      // The same date again is no new reminder.
      if (date !== keeper.commitment.checkInAt) await keeper.remindAnew(date);
      requireOpen();
    },
  );
  change(
    NAMES.resend,
    'Sends the reminder again, with five new attempts.',
    () => {
      requireOpen();
      if (!opened?.isDue)
        refuse(
          'Its date has not come, and a reminder is never early. To move the date, reschedule it.',
        );
    },
    (keeper) => keeper.remindAnew(keeper.commitment.checkInAt),
  );
  setHandler(
    defineUpdate<PassOutcome>(NAMES.attemptNow),
    async () => (await opening).attemptNow(),
    {
      description: 'Has a due reminder make its next attempt now.',
    },
  );
}
