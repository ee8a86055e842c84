// The open workflows that need a person.
import type { Client } from '@temporalio/client';
import { ATTRIBUTES } from '../protocol/names.js';
import { shellWord } from '../text.js';

/** What to look for in Temporal, and what to say of each workflow that is found. */
const TROUBLES: [query: string, describe: (id: string) => string][] = [
  [
    "TemporalReportedProblems IN ('category=WorkflowTaskFailed')",
    (id) =>
      `This build cannot replay the workflow ${id}. Go back to the build that started it, or end it with: temporal workflow terminate -w ${id}`,
  ],
  [
    `${ATTRIBUTES.state.name} = 'undelivered'`,
    (id) =>
      `The reminder of the commitment ${id} is undelivered. Mend its topic, then: kept commitment resend ${id}`,
  ],
];
const MAX_TOLD = 10;
const TIMEOUT_MS = 3000;

export async function findTroubles(client: Client): Promise<string[]> {
  const search = async ([query, describe]: (typeof TROUBLES)[number]): Promise<string[]> => {
    const found: string[] = [];
    for await (const { workflowId } of client.workflow.list({
      query: `ExecutionStatus = 'Running' AND ${query}`,
      pageSize: MAX_TOLD + 1,
    })) {
      if (found.length === MAX_TOLD) return [...found, 'There are more like these.'];
      found.push(describe(shellWord(workflowId)));
    }
    return found;
  };
  const lists = await client.withDeadline(Date.now() + TIMEOUT_MS, () =>
    Promise.all(TROUBLES.map(search)),
  );
  return lists.flat();
}
