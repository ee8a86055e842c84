// Tying a commitment to a run: it is delivered when a run of the plan succeeds.
import path from 'node:path';
import { Conflict, NotFound } from '../errors.js';
import type { Commitment } from '../protocol/commitment.js';
import type { RunFolder } from '../runs/run-folder.js';
import { Commitments } from './commitments.js';
import type { Session } from './session.js';

/** A plan has one open check-in, so asking again moves its date. */
export async function tieCheckIn(
  session: Session,
  folder: RunFolder,
  checkInAt: string,
): Promise<Commitment> {
  const commitments = new Commitments(session);
  const { plan, snapshot } = folder;
  const earlier = plan.checkIn.read();
  let commitment =
    earlier === undefined
      ? undefined
      : await commitments.reschedule(earlier, checkInAt).catch((error: unknown) => {
          if (error instanceof Conflict || error instanceof NotFound) return undefined;
          throw error;
        });

  if (!commitment) {
    const { host } = await session.connect();
    const text = `Land every task of ${snapshot.title} (${snapshot.planPath} in ${path.basename(snapshot.repository.root)})`;
    const added = await commitments.add(
      { text, checkInAt, topic: snapshot.settings.topic },
      { host, plan: plan.id },
    );
    for (const warning of added.warnings) session.notify(`Warning: ${warning}`);
    plan.checkIn.write((commitment = added).id);
  }
  // A short run can be over by now.
  return folder.ended.read()?.state.status === 'succeeded'
    ? commitments.deliver(commitment.id)
    : commitment;
}
