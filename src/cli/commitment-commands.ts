import cliTruncate from 'cli-truncate';
import prettyMs from 'pretty-ms';
import type { Commitments } from '../client/commitments.js';
import { localTime } from '../commitments/wording.js';
import { isUndelivered, MAX_NUDGES, type Commitment } from '../protocol/commitment.js';
import { describeReminder } from '../reports/commitment-state.js';
import { oneLine, printable } from '../text.js';
import { withKept } from './client.js';
import { columns } from './columns.js';
import { fromNow, print, warn, type Colors, type GlobalFlags } from './output.js';

const CLOSED_SHOWN = 10;

function actOn(
  flags: GlobalFlags,
  act: (commitments: Commitments) => Promise<Commitment & { warnings?: string[] }>,
): Promise<void> {
  return withKept(async (kept) => {
    const commitment = await act(kept.commitments);
    print(flags, commitment, (_, colors) => describe(commitment, kept.timezone, colors));
    for (const warning of commitment.warnings ?? []) warn(`Warning: ${warning}`);
  });
}

export function add(
  text: string,
  flags: GlobalFlags & { at: string; topic?: string; key?: string; every?: string },
): Promise<void> {
  const { at: checkInAt, topic, key, every } = flags;
  return actOn(flags, (commitments) => commitments.add({ text, checkInAt, topic, key, every }));
}

export function show(id: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (commitments) => commitments.show(id));
}

export function deliver(id: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (commitments) => commitments.deliver(id));
}

export function withdraw(id: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (commitments) => commitments.withdraw(id));
}

export function reschedule(id: string, flags: GlobalFlags & { at: string }): Promise<void> {
  return actOn(flags, (commitments) => commitments.reschedule(id, flags.at));
}

export function resend(id: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (commitments) => commitments.resend(id));
}

export function list(flags: GlobalFlags & { open?: boolean }): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.commitments.list(flags), (all, colors) => {
      if (all.length === 0)
        return ['No commitments. Add one with: kept commitment add "Report back" --at friday'];
      const shown = all.slice(
        0,
        all.filter(({ status }) => status === 'pending').length + CLOSED_SHOWN,
      );
      const { timezone } = kept;
      const rows = shown.map((commitment) => [
        oneLine(commitment.id),
        state(commitment, colors),
        localTime(commitment.checkInAt, timezone).replace(/ \(.*/, ''),
        commitment.topic,
        cliTruncate(oneLine(commitment.text.slice(0, 200)), 60),
      ]);
      return [
        ...columns([
          ['Id', 'State', `Due (${timezone})`, 'Topic', 'Promise'].map((cell) => colors.dim(cell)),
          ...rows,
        ]),
        ...(all.length > shown.length
          ? [colors.dim(`${all.length - shown.length} more are closed; --json has them all.`)]
          : []),
      ];
    }),
  );
}

function state(commitment: Commitment, colors: Colors): string {
  const words = describeReminder(commitment);
  if (commitment.status !== 'pending') return colors.dim(words);
  if (isUndelivered(commitment)) return colors.red(words);
  return Date.parse(commitment.checkInAt) > Date.now()
    ? words
    : colors.yellow(words.replace('pending', 'overdue'));
}

function describe(commitment: Commitment, zone: string, colors: Colors): string[] {
  const {
    id,
    text,
    topic,
    checkInAt,
    checkInReminderSentAt: sentAt,
    checkInReminderError: error,
    everyMs,
    nudges,
    run,
  } = commitment;
  const rows = [
    ['Due:', `${localTime(checkInAt, zone)}, ${fromNow(checkInAt)}`],
    ['Topic:', topic],
    sentAt && ['Reminded:', localTime(sentAt, zone)],
    error && ['Problem:', error],
    everyMs && ['Nudges:', `every ${prettyMs(everyMs)}; ${nudges} of at most ${MAX_NUDGES} so far`],
    run && ['Run:', run],
  ].filter((row) => Array.isArray(row));
  return [
    `${colors.bold(oneLine(id))}: ${state(commitment, colors)}`,
    `“${printable(text)}”`,
    ...columns(rows),
  ];
}
