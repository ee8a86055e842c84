// What people can ask of an open run, from kept or from Temporal's own tools.
import { ApplicationFailure, defineSignal, defineUpdate, setHandler } from '@temporalio/workflow';
import { FAILURES, MESSAGES } from '../../protocol/names.js';
import { EXTRA_POSITIONS } from '../../protocol/extras.js';
import { hasEnded } from '../../protocol/run-state.js';
import type { RetryRequest } from '../../protocol/steps.js';
import type { Board } from './board.js';
import type { Dispatcher } from './dispatcher.js';

const pause = defineSignal(MESSAGES.pause);
const resume = defineSignal(MESSAGES.resume);
const retry = defineUpdate<undefined, [RetryRequest]>(MESSAGES.retry);

export function handleSteering(
  board: Board,
  dispatcher: Dispatcher,
  isClosing: () => boolean,
): void {
  const switchTo = (status: 'paused' | 'running') => (): void => {
    if (!hasEnded(board.state.status)) board.setStatus(status);
  };
  setHandler(pause, switchTo('paused'), {
    description: 'Start no more agents. Those at work finish, and their work lands.',
  });
  setHandler(resume, switchTo('running'), { description: 'Undo a pause.' });

  const positionOf = (request: RetryRequest | undefined): number => {
    const id = String(request?.task).toLowerCase();
    const extra = EXTRA_POSITIONS.find((position) => board.idOf(position) === id);
    if (extra !== undefined) return extra;
    const position = board.opening.labels.findIndex((label) => label.id.toLowerCase() === id);
    if (position < 0)
      throw ApplicationFailure.nonRetryable(`The run has no task ${id}.`, FAILURES.badInput);
    return position;
  };

  setHandler(
    retry,
    (request) => {
      const task = positionOf(request);
      const { state, work, usage } = board.record(task);
      dispatcher.roster.pardon(task);
      if (state !== 'quarantined') dispatcher.attendants.get(task)?.attempts.cutWaitShort();
      else
        board.replace(task, {
          state: 'pending',
          usage,
          work: work && { ...work, finished: work.finished && !request.hasNote },
        });
      return undefined;
    },
    {
      description: 'Run a quarantined task again, or end its wait. Input: {"task": "3"}',
      validator(request: RetryRequest) {
        const task = positionOf(request);
        const { state, doing } = board.record(task);
        if (isClosing() || (task < 0 && state === 'quarantined')) {
          throw ApplicationFailure.nonRetryable('The run is ending.', FAILURES.ending);
        }
        if (state === 'quarantined' || doing?.kind === 'waiting') return;
        const remedy = state === 'skipped' ? ' Retry the quarantined task that it waits for.' : '';
        const problem = `${board.nameOf(task)} is ${state}: only a quarantined or waiting task can be retried.`;
        throw ApplicationFailure.nonRetryable(problem + remedy, FAILURES.badInput);
      },
    },
  );
}
