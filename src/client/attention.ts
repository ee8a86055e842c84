// What `kept status` has to tell, apart from the state of the service itself.
import type { Endpoint } from '../cluster/endpoint.js';
import { causeOf } from '../cluster/failures.js';
import { messageOf } from '../errors.js';
import { JobFolder } from '../firings/job-folder.js';
import { ownerOf, RunFolder } from '../runs/run-folder.js';
import { readUserSettings } from '../settings/user.js';
import type { Home } from '../storage/home.js';
import { shellWord, some } from '../text.js';
import { Inbox } from '../topics/inbox.js';
import type { Session } from './session.js';

const FAILURE_SHOWN_MS = 7 * 86_400_000;

export function homeProblems(home: Home): string[] {
  if (!home.exists()) return [];
  const unread = new Inbox(home).countNew();
  const problems =
    unread > 0
      ? [`The inbox has ${unread} new message${unread === 1 ? '' : 's'}. See: kept inbox`]
      : [];
  const failing = JobFolder.all(home).filter(
    ({ job, health }) => job.read()?.enabled && health.read()?.failures,
  );
  if (failing.length > 0)
    problems.push(
      `The last firing of ${some(failing.map(({ name }) => name))} has failed. See: kept job list`,
    );
  problems.push(...failedRuns(home));
  try {
    readUserSettings(home);
    return problems;
  } catch (error) {
    return [
      ...problems,
      `No topic but the inbox is sent anything until this is mended: ${messageOf(error)}`,
    ];
  }
}

/** Plans whose newest run has lately failed, or has left a task quarantined. */
function failedRuns(home: Home): string[] {
  const failed = RunFolder.latest(home).flatMap((folder) => {
    const state = folder.ended.read()?.state;
    const hasFailed =
      state?.status === 'failed' || state?.tasks.some((task) => task.state === 'quarantined');
    const isRecent = (state?.endedAt ?? 0) > Date.now() - FAILURE_SHOWN_MS;
    return hasFailed && isRecent ? ownerOf(folder).workflowId : [];
  });
  const [first] = failed;
  return first
    ? [`The last run of ${some(failed)} needs you. See: kept show ${shellWord(first)}`]
    : [];
}

export async function troubledWorkflows(session: Session, endpoint: Endpoint): Promise<string[]> {
  return session
    .delegate(
      { name: 'findTroubles' },
      async (call) => call(await session.attach(endpoint)),
      endpoint,
    )
    .catch((error: unknown) => [`Cannot use Temporal: ${causeOf(error)}`]);
}
