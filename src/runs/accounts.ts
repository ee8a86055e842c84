import { extraIndex } from '../protocol/extras.js';
import type { RunState, TaskRecord } from '../protocol/run-state.js';
import { sumUsage } from '../protocol/usage.js';
import type { ActiveRun } from './active-run.js';
import { CliSession, type Tally } from './cli-session.js';
import type { Ended } from './run-folder.js';

/** Counts from the steps' own logs, which also hold the turns that were cut short before the workflow heard of them. */
export async function tallyUp(
  run: ActiveRun,
  state: RunState,
): Promise<Pick<Ended, 'state' | 'denied'>> {
  const all: Tally[] = [];
  for (const step of run.folder.steps()) {
    const file = step.file<Tally>('tally');
    if (!file.read()) await CliSession.of(run, step)?.conclude();
    const tally = file.read();
    if (tally) all.push(tally);
  }
  const byTask = Map.groupBy(all, ({ task }) => task);

  const withUsage = (record: TaskRecord, position: number): TaskRecord => ({
    ...record,
    usage: sumUsage(byTask.get(position)?.map(({ usage }) => usage) ?? []),
  });
  const tasks = state.tasks.map(withUsage);
  const extras = state.extras.map((record, index) => withUsage(record, extraIndex(index)));
  const denied = [...byTask].map(([task, tallies]): [number, string[]] => [
    task,
    [...new Set(tallies.flatMap((tally) => tally.denied))],
  ]);
  return {
    state: {
      ...state,
      tasks,
      extras,
      usage: sumUsage([...tasks, ...extras].map(({ usage }) => usage)),
    },
    denied: Object.fromEntries(denied),
  };
}
