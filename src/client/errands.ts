// The calls to Temporal that quick commands make. This machine's worker is connected already, and
// makes one in a tenth of the time that Temporal's client takes to load.
import type { Client } from '@temporalio/client';
import { findTroubles } from '../cluster/troubles.js';
import { findCommitment, startCommitment } from '../commitments/calls.js';
import { searchCommitments } from '../commitments/search.js';

/** Each is safe to repeat, and takes and gives plain data. */
const ERRANDS = { findCommitment, findTroubles, searchCommitments, startCommitment };

export type ErrandName = keyof typeof ERRANDS;

export interface Errand<Name extends ErrandName = ErrandName> {
  name: Name;
  input?: Parameters<(typeof ERRANDS)[Name]>[1];
}

export type ResultOf<Name extends ErrandName> = Awaited<ReturnType<(typeof ERRANDS)[Name]>>;

/** How long the worker may take, before the caller does the errand itself. */
export function patienceFor({ name }: Errand): number {
  return name === 'searchCommitments' ? 5000 : 1000;
}

export function runErrand<Name extends ErrandName>(
  client: Client,
  { name, input }: Errand<Name>,
): Promise<ResultOf<Name>> {
  return ERRANDS[name](client, input as never) as Promise<ResultOf<Name>>;
}
