import type { StartOptions } from '../client/kept.js';
import type { RunSummary } from '../client/list.js';
import type { Run } from '../client/run.js';
import type { RunView } from '../reports/run-view.js';
import { oneLine } from '../text.js';
import { withKept } from './client.js';
import { columns } from './columns.js';
import { followRun, printRun, startAndFollow } from './follow.js';
import { orderOf, type OrderFlags } from './order-flags.js';
import { fromNow, print, warn, type Colors, type GlobalFlags } from './output.js';
import { heading } from './run-text.js';

export function run(
  file: string,
  flags: GlobalFlags & StartOptions & OrderFlags & { detach?: boolean; gates: boolean },
): Promise<void> {
  return withKept(async (kept) => {
    const start = (): Promise<Run> =>
      kept.start(file, { ...flags, noGates: !flags.gates, order: orderOf(flags) });
    if (flags.detach) printRun(flags, await (await start()).show(), heading);
    else await startAndFollow(start, flags);
  });
}

export function watch(name: string, flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => void (await followRun(await kept.find(name), flags)));
}

function actOn(
  name: string,
  flags: GlobalFlags,
  act: (found: Run) => Promise<RunView>,
): Promise<void> {
  return withKept(async (kept) => printRun(flags, await act(await kept.find(name)), heading));
}

export function show(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(name, flags, (found) => found.show());
}

export function cancel(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(name, flags, async (found) => {
    const view = await found.cancel();
    if (view.state !== 'cancelled') warn('The run had already ended, so nothing was cancelled.');
    return view;
  });
}

export function pause(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(name, flags, (found) => found.pause());
}

export function resume(name: string, flags: GlobalFlags): Promise<void> {
  return actOn(name, flags, (found) => found.resume());
}

export function retry(
  name: string,
  task: string,
  flags: GlobalFlags & { note?: string },
): Promise<void> {
  return actOn(name, flags, async (found) => (await found.retry(task, flags.note)).show());
}

export function list(flags: GlobalFlags & { limit: number }): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.runs(flags), describeRuns));
}

function describeRuns(runs: RunSummary[], colors: Colors): string[] {
  if (runs.length === 0) return ['No runs yet. Start one with: kept run plan.md'];
  const hasHosts = new Set(runs.flatMap(({ host }) => host ?? [])).size > 1;
  return columns([
    ['Run', 'State', 'Started', 'Plan', 'Repository', 'Outcome'].map((cell) => colors.dim(cell)),
    ...runs.map(({ id, state, startedAt, plan, host, repository, summary }) => {
      const place = hasHosts && host ? `${host}:${repository}` : repository;
      return [id, state, fromNow(startedAt), plan, place, summary].map((cell) =>
        oneLine(cell ?? ''),
      );
    }),
  ]);
}
