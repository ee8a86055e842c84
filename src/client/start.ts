import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentFlags } from '../agents/lineup.js';
import { BadInput, messageOf } from '../errors.js';
import { requireRepository } from '../git/repository.js';
import type { Strictness } from '../plan/plan.js';
import type { Launch } from '../runs/desk.js';
import { fateOf } from '../runs/fate.js';
import { ownerOf, RunFolder } from '../runs/run-folder.js';
import { takeSnapshot, type Snapshot } from '../runs/snapshot.js';
import { recordTrust } from '../runs/trust.js';
import { removeFolder } from '../storage/files.js';
import { askDesk } from './ask-desk.js';
import { latestRun } from './locate.js';
import { MAX_TRIES, type Session } from './session.js';

const RIVAL_TIMEOUT_MS = 60_000;

export interface StartRequest {
  file: string;
  /** Where to look for the repository. */
  within: string[];
  allowsNoGates: boolean;
  flags: AgentFlags;
  order: Strictness | undefined;
}

/** Gives the plan's open run, starting one if it has none. */
export async function startRun(
  session: Session,
  { file: shownAs, within, ...options }: StartRequest,
): Promise<RunFolder> {
  const { env } = session;
  const file = session.resolve(shownAs);
  const repository = await requireRepository(within, env);
  let snapshot: Snapshot | undefined;

  for (const deadline = Date.now() + RIVAL_TIMEOUT_MS; ; await sleep(50)) {
    // An open run goes by its own snapshot, whatever has become of the files since.
    const latest = latestRun(session, repository, file);
    if (latest && !latest.settled.read()) {
      const fate = await session.insist(({ client }) => fateOf(client, ownerOf(latest)));
      if (fate.kind === 'open' && !latest.stopped.read()) return latest;
    }

    snapshot ??= await takeSnapshot({
      home: session.home,
      file,
      shownAs,
      repository,
      env,
      ...options,
    });
    const folder = RunFolder.fresh(session.home);
    if (await launch(session, folder, snapshot, file)) return folder;
    await removeFolder(folder.path);
    if (Date.now() > deadline) {
      throw new Error(
        `Another run of this plan is open, but does not answer.\nEnd it with: temporal workflow terminate -w ${folder.plan.id}`,
      );
    }
  }
}

/** Gives `false` if another run of the plan got there first. */
async function launch(
  session: Session,
  folder: RunFolder,
  snapshot: Snapshot,
  file: string,
): Promise<boolean> {
  let worker = await session.findWorker();
  recordTrust(session.home, snapshot.repository, session.env, snapshot.planPath);
  folder.fill(snapshot, session.env);

  let answer: Launch | undefined;
  for (let tries = 1; !answer; tries++) {
    try {
      answer = await askDesk(session.home, worker, 'launch', { run: folder.key, plan: file });
    } catch (cause) {
      if (cause instanceof BadInput) throw cause;
      if (tries === MAX_TRIES)
        throw new Error(`The run could not start: ${messageOf(cause)}\nSee: kept status`, {
          cause,
        });
      await sleep(25 * tries);
      worker = await session.findWorkerAgain();
      // If it is Temporal that cannot be reached, this says so.
      await session.insist(({ client }) => client.workflowService.getSystemInfo({}));
    }
  }
  if (answer.kind !== 'refused') return answer.kind === 'open';
  throw answer.isBadInput
    ? new BadInput(answer.reason)
    : new Error(`The run could not start: ${answer.reason}`);
}
