import { buffer } from 'node:stream/consumers';
import cliTruncate from 'cli-truncate';
import type { FiringView, JobView } from '../client/job-view.js';
import type { Kept } from '../client/kept.js';
import { readLog } from '../client/logs.js';
import { localTime } from '../commitments/wording.js';
import { BadInput } from '../errors.js';
import { wordDigest } from '../reports/digest.js';
import { elapsed } from '../reports/outcome.js';
import { decodeUserText, readUserFile } from '../storage/user-file.js';
import { oneLine, printable } from '../text.js';
import { withKept } from './client.js';
import { columns } from './columns.js';
import { colorsFor, fromNow, print, warn, type Colors, type GlobalFlags } from './output.js';

const SHOWN = 10;

function warnOf(warnings: string[]): void {
  for (const warning of warnings) warn(`Note: ${warning}`);
}

function actOn(flags: GlobalFlags, act: (kept: Kept) => Promise<JobView>): Promise<void> {
  return withKept(async (kept) => {
    const job = await act(kept);
    print(flags, job, describeJob);
    warnOf(job.warnings);
  });
}

export function add(file: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (kept) => kept.jobs.add(file));
}

export function pause(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (kept) => kept.jobs.pause(name));
}

export function resume(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(flags, (kept) => kept.jobs.resume(name));
}

export function remove(name: string, flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.jobs.remove(name), (removed) => [`Removed ${removed.name}.`]),
  );
}

export function list(flags: GlobalFlags & { all?: boolean }): Promise<void> {
  return withKept(async (kept) => {
    const jobs = await kept.jobs.list(flags);
    print(flags, jobs, table);
    warnOf(jobs.flatMap((job) => job.warnings));
  });
}

export function show(
  name: string,
  flags: GlobalFlags & { from?: string; to?: string },
): Promise<void> {
  return withKept(async (kept) => {
    const job = await kept.jobs.show(name, flags);
    const times = flags.from || flags.to ? job.times : job.times.slice(0, SHOWN);
    print(flags, job, (_, colors) => [
      ...describeJob(job, colors),
      ...(times.length > 0
        ? ['', job.enabled ? 'It fires at:' : 'Resumed, it would fire at:']
        : []),
      ...times.map((time) => `  ${localTime(time, job.timezone)}`),
      ...(job.firings.length > 0 ? ['', 'Its latest firings:'] : []),
      ...job.firings
        .slice(0, SHOWN)
        .map(
          (firing) =>
            `  ${localTime(firing.startedAt, job.timezone)}  ${describeFiring(firing, colors)}`,
        ),
    ]);
    warnOf(job.warnings);
  });
}

export function run(name: string, flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => {
    const interrupted = new AbortController();
    process.once('SIGINT', () => interrupted.abort());
    const firing = await kept.jobs.run(name, { signal: interrupted.signal });
    if (!flags.json) await printLogs(firing);
    print(flags, firing, (_, colors) => [describeFiring(firing, colors)]);
    if (firing.outcome === 'failed') process.exitCode = 1;
  });
}

export function logs(name: string, flags: GlobalFlags & { last: number }): Promise<void> {
  return withKept(async (kept) => {
    const all = kept.jobs.firings(name);
    // A skip has nothing to show, and would hide the firing that has.
    const worked = all.filter(({ outcome }) => outcome !== 'skipped');
    const firings = (worked.length > 0 ? worked : all).slice(0, flags.last).reverse();
    if (flags.json) {
      const withOutput = firings.map(async (firing) => ({
        ...firing,
        output: await outputOf(firing),
      }));
      return print(flags, await Promise.all(withOutput), () => []);
    }
    if (firings.length === 0) warn('It has not fired yet.');
    for (const firing of firings) {
      process.stdout.write(
        `── ${localTime(firing.startedAt, kept.timezone)}: ${describeFiring(firing, colorsFor(process.stdout))}\n`,
      );
      await printLogs(firing);
    }
  });
}

export function importCrontab(
  file: string | undefined,
  flags: GlobalFlags & { enable?: boolean },
): Promise<void> {
  return withKept(async (kept) => {
    const isPiped = file === undefined || file === '-';
    if (isPiped && process.stdin.isTTY)
      throw new BadInput(
        'There is no crontab to read.\nGive a file, or: crontab -l | kept job import-crontab',
      );
    const crontab = isPiped ? decodeUserText(await buffer(process.stdin)) : readUserFile(file, 1);
    if (crontab === undefined) throw new BadInput(`${file}: There is no such file.`);

    const imported = await kept.jobs.importCrontab(crontab, flags);
    const { jobs, skipped, warnings } = imported;
    print(flags, imported, (_, colors) => [
      ...(jobs.length > 0 ? table(jobs, colors) : ['There was nothing to import.']),
      ...(jobs.some(({ enabled }) => !enabled)
        ? ['', 'Take a paused job out of your crontab, and then: kept job resume NAME']
        : []),
    ]);
    for (const { line, text, reason } of skipped)
      warn(`Not imported, line ${line}: ${cliTruncate(oneLine(text), 80)}\n  ${reason}`);
    warnOf(warnings);
  });
}

export function digest(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.digest(), (gathered) => [wordDigest(gathered, kept.timezone)]),
  );
}

async function outputOf({ logs: parts }: FiringView): Promise<string> {
  let output = '';
  for (const part of parts) for await (const { text } of readLog(part)) output += text;
  return output;
}

async function printLogs({ logs: parts }: FiringView): Promise<void> {
  for (const part of parts) for await (const { text } of readLog(part)) process.stdout.write(text);
}

function outcomeOf({ outcome }: FiringView, colors: Colors): string {
  return colors[
    ({ succeeded: 'green', failed: 'red', skipped: 'yellow', running: 'cyan' } as const)[outcome]
  ](outcome);
}

function describeFiring(firing: FiringView, colors: Colors): string {
  return `${outcomeOf(firing, colors)} (${elapsed(firing, Date.now())})${firing.reason ? `. ${oneLine(firing.reason)}` : ''}`;
}

function describeSkips({ overlaps }: JobView): string {
  return overlaps > 0 ? `${overlaps} for overlap` : '';
}

function describeJob(job: JobView, colors: Colors): string[] {
  const rows = [
    ['Runs:', cliTruncate(oneLine(job.work ?? ''), 200)],
    ['Schedule:', `${job.inWords} (${job.schedule}, ${job.timezone})`],
    [
      'Next:',
      job.next
        ? `${localTime(job.next, job.timezone)}, ${fromNow(job.next)}`
        : job.enabled
          ? ''
          : colors.yellow('paused'),
    ],
    ['Skipped:', describeSkips(job)],
    ['Topic:', job.topic ?? ''],
    ['File:', printable(job.file ?? '')],
  ];
  return [
    colors.bold(job.name) +
      (job.description ? `: ${cliTruncate(oneLine(job.description), 100)}` : ''),
    ...columns(rows.filter(([, value]) => value)),
  ];
}

function table(jobs: JobView[], colors: Colors): string[] {
  if (jobs.length === 0) return ['No jobs. Add one with: kept job add FILE'];
  return columns([
    ['Job', 'Schedule', 'Next', 'Last', jobs.some(describeSkips) ? 'Skipped' : ''].map(
      (cell) => cell && colors.dim(cell),
    ),
    ...jobs.map((job) => [
      job.name,
      `${cliTruncate(job.inWords, 70)} (${job.timezone})`,
      job.next ? fromNow(job.next) : job.enabled ? '' : colors.yellow('paused'),
      job.last
        ? `${outcomeOf(job.last, colors)} ${fromNow(job.last.startedAt)}`
        : colors.dim(job.file ? 'never' : '-'),
      describeSkips(job),
    ]),
  ]);
}
