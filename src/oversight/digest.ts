// Gathering the last day on one machine. It only reads.
import type { Client } from '@temporalio/client';
import { searchCommitments } from '../commitments/search.js';
import { JobFolder } from '../firings/job-folder.js';
import { isUndelivered } from '../protocol/commitment.js';
import { sumUsage } from '../protocol/usage.js';
import { wordDigest, type Digest } from '../reports/digest.js';
import { failures } from '../reports/outcome.js';
import { describeCounts } from '../reports/wording.js';
import { RunFolder } from '../runs/run-folder.js';
import { viewOfEnded } from '../runs/view.js';
import { readUserSettings } from '../settings/user.js';
import type { Home } from '../storage/home.js';
import type { Outbox } from '../topics/outbox.js';

const DAY_MS = 86_400_000;

export async function gatherDigest(home: Home, client: Client, now: number): Promise<Digest> {
  const since = now - DAY_MS;
  const runs = RunFolder.all(home).flatMap((folder) => {
    const ended = folder.ended.read();
    const isRecent = (ended?.state.endedAt ?? 0) >= since;
    const isLatest = ended !== undefined && folder.isLatest;
    return ended && (isRecent || isLatest)
      ? { view: viewOfEnded(folder, ended), isRecent, isLatest }
      : [];
  });
  const recent = runs
    .flatMap(({ view, isRecent }) => (isRecent ? view : []))
    .sort((a, b) => Date.parse(b.endedAt ?? '') - Date.parse(a.endedAt ?? ''));
  const due = await searchCommitments(client, { open: true, dueBy: now + DAY_MS });
  const jobs = JobFolder.all(home).filter((folder) => folder.job.read());
  const firings = jobs.flatMap((folder) =>
    folder.firings().flatMap((firing) => firing.closed.read() ?? []),
  );

  return {
    since: new Date(since).toISOString(),
    runs: recent.map(({ id, title, state, tasks }) => ({
      id,
      title,
      state,
      summary: describeCounts(tasks),
    })),
    quarantined: runs.flatMap(({ view, isLatest }) =>
      isLatest
        ? failures(view).map(({ id, title, reason }) => ({ run: view.id, task: id, title, reason }))
        : [],
    ),
    undelivered: due.filter(isUndelivered),
    due: due.filter((commitment) => !isUndelivered(commitment)),
    failedJobs: jobs.flatMap(({ name, health }) => {
      const { failures: inARow = 0, lastFailedAt = 0 } = health.read() ?? {};
      return inARow > 0 || lastFailedAt >= since ? { name, failuresInARow: inARow } : [];
    }),
    spend:
      sumUsage(
        [...recent, ...firings.filter(({ endedAt }) => endedAt >= since)].map(({ usage }) => usage),
      ) ?? null,
  };
}

export class DigestWriter {
  constructor(
    private readonly home: Home,
    private readonly client: Client,
    private readonly outbox: Outbox,
  ) {}

  async post(key: string): Promise<void> {
    const { digest, timezone } = readUserSettings(this.home);
    if (!digest) return;
    const text = wordDigest(await gatherDigest(this.home, this.client, Date.now()), timezone);
    await this.outbox.post(`digest ${key}`, { topic: digest.topic, kind: 'digest', text });
  }
}
