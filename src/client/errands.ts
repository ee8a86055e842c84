// The calls to Temporal that quick commands make. This machine's worker is connected already, and
// makes one in a tenth of the time that Temporal's client takes to load.
import type { Client } from '@temporalio/client';
import { findTroubles } from '../cluster/troubles.js';
import { findCommitment, startCommitment } from '../commitments/calls.js';

/** Each is safe to repeat, and takes and gives plain data. */
const ERRANDS = { findCommitment, findTroubles, startCommitment };

export type ErrandName = keyof typeof ERRANDS;

export interface Errand<Name extends ErrandName = ErrandName> {
  name: Name;
  input?: Parameters<(typeof ERRANDS)[Name]>[1];
}

export type ResultOf<Name extends ErrandName> = Awaited<ReturnType<(typeof ERRANDS)[Name]>>;

export function runErrand<Name extends ErrandName>(
  client: Client,
  { name, input }: Errand<Name>,
): Promise<ResultOf<Name>> {
  return ERRANDS[name](client, input as never) as Promise<ResultOf<Name>>;
}
