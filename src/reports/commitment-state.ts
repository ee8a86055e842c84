import type { Commitment } from '../protocol/commitment.js';
import { MAX_ATTEMPTS } from '../protocol/delivery.js';

/** Where a commitment and its reminder stand, in a few words. */
export function describeReminder(commitment: Commitment): string {
  const { status, checkInReminderAttempts: attempts } = commitment;
  if (status !== 'pending') return status;
  if (commitment.checkInReminderSentAt) return 'overdue, reminded';
  if (commitment.checkInReminderFailedAt) return 'overdue, reminder undelivered';
  if (attempts > 0) return `overdue, attempt ${attempts} of ${MAX_ATTEMPTS} made`;
  return commitment.checkInReminderError ? 'overdue, reminder waiting' : 'pending';
}
