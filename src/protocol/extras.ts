// The work that follows a plan's own tasks. Each piece climbs the rungs like a task, under a negative position.

export const FINAL = -1;
export const PLAN_REVIEW = -2;
export const DEFECT_REVIEW = -3;
export const REVIEW_FIX = -4;

export const REVIEWERS = [PLAN_REVIEW, DEFECT_REVIEW];

interface Extra {
  id: string;
  title: string;
  /** The subject of its commit, if it makes one. */
  subject: string;
}

const EXTRAS: Extra[] = [
  { id: 'final', title: 'Final check', subject: 'Make the final check pass' },
  { id: 'review-plan', title: 'Review against the plan', subject: '' },
  { id: 'review-defects', title: 'Review for defects', subject: '' },
  { id: 'review-fix', title: 'Fixes from the review', subject: "Address the review's findings" },
];

export const EXTRA_POSITIONS = [...REVIEWERS, REVIEW_FIX, FINAL];

/** A position's index in the list of extras, and the other way round. */
export function extraIndex(position: number): number {
  return -1 - position;
}

export function extraAt(position: number): Extra | undefined {
  return EXTRAS[extraIndex(position)];
}

export function isExtraId(id: string): boolean {
  return EXTRAS.some((extra) => extra.id === id);
}
