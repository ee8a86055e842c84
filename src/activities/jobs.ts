import type { JobHost } from '../firings/job-host.js';
import { preparePlan, runGate, runWork } from '../firings/work.js';
import { probeAll } from '../oversight/capabilities.js';
import type { DigestWriter } from '../oversight/digest.js';
import type {
  FiringEnd,
  FiringOrders,
  FiringRef,
  FiringStart,
  PlanStart,
} from '../protocol/job.js';
import type { Scan } from '../protocol/scan.js';
import { activity } from './attempt.js';

/** What one machine's jobs do, its built-in ones too. */
export interface JobActivities {
  /** Gives an end if this firing is not to happen. */
  openFiring(start: FiringStart): Promise<FiringOrders | FiringEnd>;
  /** Gives nothing if the job is to run. */
  runJobGate(firing: FiringRef): Promise<FiringEnd | undefined>;
  runJobWork(firing: FiringRef): Promise<FiringEnd>;
  prepareJobPlan(firing: FiringRef): Promise<PlanStart | FiringEnd>;
  noteOverrun(firing: FiringRef): Promise<void>;
  closeFiring(firing: FiringRef, end: FiringEnd): Promise<void>;
  postDigest(key: string): Promise<void>;
  probeCapabilities(): Promise<Scan['probes']>;
}

export function createJobActivities(
  host: JobHost,
  hostName: string,
  digests: DigestWriter,
): JobActivities {
  return {
    openFiring: activity((start: FiringStart) => host.open(start)),
    runJobGate: activity(
      async (firing: FiringRef) => (await host.perform(firing, 'gate', runGate)) ?? undefined,
    ),
    runJobWork: activity((firing: FiringRef) => host.perform(firing, 'work', runWork)),
    prepareJobPlan: activity((firing: FiringRef) =>
      host.perform(firing, 'plan', (folder) => preparePlan(folder, hostName)),
    ),
    noteOverrun: activity((firing: FiringRef) => host.noteOverrun(firing)),
    closeFiring: activity((firing: FiringRef, end: FiringEnd) => host.close(firing, end)),
    probeCapabilities: activity(() => probeAll(process.env)),
    postDigest: activity((key: string) => digests.post(key)),
  };
}
