import type { Client } from '@temporalio/client';
import { recentWorkers } from '../cluster/pollers.js';
import { BadInput } from '../errors.js';
import type { RunStanding } from '../protocol/commitment.js';
import type { RunState, Work } from '../protocol/run-state.js';
import type {
  CandidateRequest,
  CandidateResult,
  GatesRequest,
  GatesResult,
  LandRequest,
  LandResult,
  Notice,
  Opening,
  Owner,
  RunRequest,
  StepRef,
  TurnRequest,
  TurnResult,
} from '../protocol/steps.js';
import type { ActiveRun, Step } from '../runs/active-run.js';
import { buildCandidate } from '../runs/candidate.js';
import { salvage } from '../runs/collect.js';
import { runGates } from '../runs/gates.js';
import type { RunHost } from '../runs/host.js';
import { takeTurn } from '../runs/turn.js';
import { activity } from './attempt.js';

/** These need the files of one machine, and are on its own queue. */
export interface HostActivities {
  mayRun(request: RunRequest): Promise<boolean>;
  openRun(request: RunRequest, owner: Owner): Promise<Opening>;
  takeTurn(request: TurnRequest): Promise<TurnResult>;
  buildCandidate(request: CandidateRequest): Promise<CandidateResult>;
  runGates(request: GatesRequest): Promise<GatesResult>;
  land(request: LandRequest): Promise<LandResult>;
  stopStep(step: StepRef): Promise<Work | undefined>;
  closeRun(state: RunState): Promise<{ state: RunState; report: string }>;
  announce(notice: Notice): Promise<void>;
  runStanding(plan: string): Promise<RunStanding>;
  sweepRuns(): Promise<void>;
}

export interface SharedActivities {
  /** The machine that answers, and all that have a worker. */
  hosts(): Promise<{ own: string; all: string[] }>;
}

/** `tidyUp` is what the sweep does besides closing runs. */
export function createHostActivities(host: RunHost, tidyUp: () => Promise<void>): HostActivities {
  const step = <Request extends StepRef, Result>(
    work: (run: ActiveRun, step: Step, request: Request) => Promise<Result>,
  ): ((request: Request) => Promise<Result>) =>
    activity((request: Request) => {
      checkCommits(request);
      const run = host.active(request.run);
      return run.perform(request.step, (current) => work(run, current, request));
    });

  return {
    mayRun: activity((request: RunRequest) => host.mayRun(request)),
    openRun: activity((request: RunRequest, owner: Owner) => host.open(request, owner)),
    takeTurn: step(takeTurn),
    buildCandidate: step(buildCandidate),
    runGates: step(runGates),
    land: step(async (run, _step, { commit, onto }: LandRequest) => ({
      head: await run.refs.land(commit, onto),
    })),
    stopStep: activity(async (ref: StepRef) => {
      const run = host.active(ref.run);
      await run.stop(ref.step);
      return salvage(run, run.folder.step(ref.step));
    }),
    closeRun: activity(async (ending: RunState) => {
      const { state, report } = await host.close(ending);
      return { state, report };
    }),
    announce: activity((notice: Notice) => host.announcer.ofTask(notice)),
    runStanding: activity((plan: string) => host.announcer.standing(plan)),
    sweepRuns: activity(async () => {
      try {
        await host.sweep();
      } finally {
        await tidyUp();
      }
    }),
  };
}

export function createSharedActivities(client: Client, own: string): SharedActivities {
  return {
    async hosts() {
      const others = (await recentWorkers(client)).map(({ host }) => host);
      return { own, all: [...new Set([own, ...others])].sort() };
    },
  };
}

/** Commits become git's arguments, and whoever can reach Temporal could have written them. */
function checkCommits(request: object): void {
  for (const [key, value] of Object.entries(request) as [string, unknown][]) {
    if (key === 'work' && value) checkCommits(value);
    const isCommit = ['commit', 'parent', 'onto', 'acceptanceSince', 'landsOn'].includes(key);
    if (isCommit && !(typeof value === 'string' && /^[0-9a-f]{40,64}$/.test(value)))
      throw new BadInput(`"${key}" is not a commit.`);
  }
}
