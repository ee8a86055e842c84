import { REVIEW_FIX, REVIEWERS } from '../../protocol/extras.js';
import type { Board } from './board.js';
import type { Dispatcher } from './dispatcher.js';

export function hasReview(board: Board): boolean {
  return board.opening.casting.reviewer !== undefined;
}

/** Two reviewers, side by side. What they find goes to a fixer, and then they read the result once more. */
export async function review(board: Board, dispatcher: Dispatcher): Promise<void> {
  await dispatcher.runExtras(REVIEWERS);
  const hasFindings = REVIEWERS.some((reviewer) => {
    const { blocking = 0, minor = 0 } = board.record(reviewer).findings ?? {};
    return blocking + minor > 0;
  });
  if (!hasFindings) return;

  await dispatcher.runExtras([REVIEW_FIX]);
  if (board.record(REVIEW_FIX).state === 'landed') await dispatcher.runExtras(REVIEWERS);
}

/** Only a valid verdict with nothing blocking, from each reviewer, is approval. */
export function isApproved(board: Board): boolean {
  return REVIEWERS.every((reviewer) => board.record(reviewer).findings?.blocking === 0);
}
