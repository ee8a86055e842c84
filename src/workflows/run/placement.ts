// Finding the machine for a run that was started from Temporal's own tools.
import { ActivityFailure, ApplicationFailure, proxyActivities } from '@temporalio/workflow';
import type { HostActivities } from '../../activities/index.js';
import { FAILURES, hostQueue } from '../../protocol/names.js';
import type { RunRequest } from '../../protocol/steps.js';
import { anywhere } from '../host.js';

const ANSWER_SECONDS = 10;

/** The one that the request names, or else the only one that may run the plan. */
export async function findHost(request: RunRequest): Promise<string> {
  const { own, all } = await anywhere.hosts();
  const names = request.host === undefined ? all : [request.host];
  if (names.every((name) => name === own)) return own;

  const answers = await Promise.all(names.map((name) => mayRun(name, request)));
  const willing = names.filter((_, index) => answers[index]);
  const silent = names.filter((_, index) => answers[index] === undefined);
  // A machine that was asked for by name says for itself why it refuses.
  const [host, other] = request.host !== undefined && silent.length === 0 ? names : willing;
  if (host && !other) return host;

  const problems = [
    other && `${willing.join(', ')} can each run this plan. Name one as "host".`,
    !other &&
      silent.length < names.length &&
      'No machine that answers has this plan and trusts it.',
    silent.length > 0 &&
      `No worker has answered for ${silent.join(', ')} in ${ANSWER_SECONDS} s. Start one there with: kept worker`,
  ];
  throw ApplicationFailure.nonRetryable(problems.filter(Boolean).join(' '), FAILURES.badInput);
}

/** `undefined` if the machine does not answer. */
function mayRun(host: string, request: RunRequest): Promise<boolean | undefined> {
  return proxyActivities<HostActivities>({
    taskQueue: hostQueue(host),
    summary: `Ask ${host}`,
    scheduleToCloseTimeout: ANSWER_SECONDS * 1000,
  })
    .mayRun(request)
    .catch((error: unknown) => {
      if (!(error instanceof ActivityFailure)) throw error;
      return undefined;
    });
}
