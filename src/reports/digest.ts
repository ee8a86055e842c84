import { localTime } from '../commitments/wording.js';
import type { Commitment } from '../protocol/commitment.js';
import type { Usage } from '../protocol/usage.js';
import { oneLine } from '../text.js';
import { describeUsage } from './wording.js';

const ITEMS_SHOWN = 8;

export interface Digest {
  since: string;
  /** Those that have ended since then, the latest first. */
  runs: { id: string; title: string; state: string; summary: string }[];
  /** In each plan's newest ended run, however old. */
  quarantined: { run: string; task: string; title: string; reason: string | null }[];
  undelivered: Commitment[];
  /** Overdue, or due within a day. */
  due: Commitment[];
  failedJobs: { name: string; failuresInARow: number }[];
  spend: Usage | null;
}

/** Plain text, with what needs someone first. */
export function wordDigest(digest: Digest, zone: string): string {
  const brief = (text: string): string => [...oneLine(text.slice(0, 400))].slice(0, 80).join('');
  const promise = ({ id, text, checkInAt }: Commitment): string =>
    `“${brief(text)}”, ${localTime(checkInAt, zone).replace(/ \(.*/, '')} (${id})`;
  const sections: [string, string[]][] = [
    ['Undelivered reminders', digest.undelivered.map(promise)],
    [
      'Quarantined',
      digest.quarantined.map(
        ({ run, task, title, reason }) => `${run}, task ${task}, ${brief(title)}: ${reason}`,
      ),
    ],
    [
      'Failed jobs',
      digest.failedJobs.map(
        ({ name, failuresInARow }) =>
          `${name}: ${failuresInARow > 0 ? `${failuresInARow} in a row` : 'has recovered'}`,
      ),
    ],
    ['Commitments due', digest.due.map(promise)],
    [
      'Runs that ended',
      digest.runs.map(({ title, state, summary }) => `${brief(title)}: ${state}, ${summary}`),
    ],
  ];
  const blocks = sections.flatMap(([heading, items]) => {
    const more = items.length > ITEMS_SHOWN ? [`and ${items.length - ITEMS_SHOWN} more`] : [];
    return items.length > 0
      ? [
          `${heading}:`,
          ...[...items.slice(0, ITEMS_SHOWN), ...more].map((item) => `• ${item}`),
        ].join('\n')
      : [];
  });
  return [
    `kept's digest since ${localTime(digest.since, zone)}`,
    ...(blocks.length > 0 ? blocks : ['Nothing has ended, failed or come due.']),
    ...(digest.spend ? [`Spend: ${describeUsage(digest.spend)}`] : []),
  ].join('\n\n');
}
