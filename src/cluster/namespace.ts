// Making a cluster's namespace fit for kept, or saying what its operator has to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, type Client, type Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { BadInput, messageOf } from '../errors.js';
import { ATTRIBUTES, RETENTION_DAYS, TYPE_NAMES } from '../protocol/names.js';
import { shellWord } from '../text.js';

const [INVALID_ARGUMENT, NOT_FOUND, ALREADY_EXISTS] = [3, 5, 6];
const INDEXED_VALUE_TYPES = { KEYWORD: 2, DATETIME: 6 };
/** A server learns of a change to a namespace within about ten seconds. */
const SPREAD_MS = 60_000;

type Attribute = (typeof ATTRIBUTES)[keyof typeof ATTRIBUTES];

function hasStatus(error: unknown, ...codes: number[]): boolean {
  return isGrpcServiceError(error) && codes.includes(error.code);
}

/** An existing namespace keeps its own retention. */
export async function prepareNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  const flag = `--namespace ${shellWord(namespace)}`;
  const make = (what: string, commands: string[], call: Promise<unknown>): Promise<unknown> =>
    call.catch((cause: unknown) => {
      if (hasStatus(cause, ALREADY_EXISTS)) return;
      throw new BadInput(
        `kept could not create ${what}: ${messageOf(cause)}\n` +
          `An operator has to run this, or do the same in Temporal Cloud's console:\n${commands.join('\n')}`,
        { cause },
      );
    });

  await client.workflowService.describeNamespace({ namespace }).catch((error: unknown) => {
    if (!hasStatus(error, NOT_FOUND)) throw error;
    return make(
      `the namespace ${namespace}`,
      [`temporal operator namespace create ${flag} --retention ${RETENTION_DAYS}d`],
      client.workflowService.registerNamespace({
        namespace,
        workflowExecutionRetentionPeriod: msToTs(`${RETENTION_DAYS} days`),
      }),
    );
  });

  let isAdded = false;
  for (const deadline = Date.now() + SPREAD_MS; Date.now() < deadline; await sleep(250)) {
    const missing = await missingAttributes(client);
    if (missing?.length === 0) return;
    if (!missing || isAdded) continue;
    await make(
      'its search attributes',
      missing.map(
        ({ name, type }) =>
          `temporal operator search-attribute create ${flag} --name ${name} --type ${TYPE_NAMES[type]}`,
      ),
      (client.connection as Connection).operatorService.addSearchAttributes({
        namespace,
        searchAttributes: Object.fromEntries(
          missing.map(({ name, type }) => [name, INDEXED_VALUE_TYPES[type]]),
        ),
      }),
    );
    isAdded = true;
  }
  throw new Error(`The namespace ${namespace} has not taken up kept's search attributes.`);
}

/** Found by searching, since Temporal Cloud lets no worker list them. `undefined` while the namespace is too new. */
async function missingAttributes(client: Client): Promise<Attribute[] | undefined> {
  const missing: Attribute[] = [];
  for (const attribute of Object.values(ATTRIBUTES)) {
    try {
      await client.workflowService.listWorkflowExecutions({
        namespace: client.options.namespace,
        pageSize: 1,
        query: `${attribute.name} = '2000-01-01T00:00:00Z'`,
      });
    } catch (error) {
      if (hasStatus(error, NOT_FOUND)) return undefined;
      if (!hasStatus(error, INVALID_ARGUMENT)) throw error;
      missing.push(attribute);
    }
  }
  return missing;
}
