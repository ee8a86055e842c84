// Turning what Temporal throws back into what a workflow said.
import { ApplicationFailure, isGrpcServiceError, ServiceError } from '@temporalio/client';
import { BadInput, Conflict, messageOf } from '../errors.js';
import { FAILURES } from '../protocol/names.js';

/** The innermost message of one of Temporal's wrapped failures. */
export function causeOf(error: unknown): string {
  return error instanceof Error && error.cause instanceof Error
    ? causeOf(error.cause)
    : messageOf(error);
}

/** Whether it is the call to Temporal itself that failed. */
export function isUnanswered(error: unknown): error is Error {
  return error instanceof ServiceError || isGrpcServiceError(error);
}

/** The `type` of the application failure that a workflow or an update failed with. */
export function typeOf(error: unknown): string | undefined {
  const { cause } = error as Error;
  return cause instanceof ApplicationFailure ? (cause.type ?? undefined) : undefined;
}

export function asUsersError(error: unknown): never {
  if (typeOf(error) === FAILURES.badInput) throw new BadInput(causeOf(error));
  throw typeOf(error) === FAILURES.conflict ? new Conflict(causeOf(error)) : error;
}
