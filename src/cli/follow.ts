import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../client/run.js';
import { messageOf } from '../errors.js';
import { allSteps, type RunView } from '../reports/run-view.js';
import { print, type GlobalFlags } from './output.js';
import { ProgressDisplay } from './progress.js';
import { outcome, taskTable } from './run-text.js';

type RunFlags = GlobalFlags & { isDemo?: boolean };

/** The first look at a run would hold up its first agents. */
const HEAD_START_MS = 150;

export function printRun(flags: RunFlags, run: RunView, above: typeof outcome = () => []): void {
  const cwd = process.cwd();
  print(flags, run, (_, colors) => [
    ...above(run, colors, cwd),
    '',
    ...taskTable(run, allSteps(run), colors),
    '',
    ...outcome(run, colors, cwd, flags.isDemo),
  ]);
}

/** Shows a run until it ends, prints its outcome, and sets the exit code from it. */
export async function followRun(
  run: Run,
  flags: RunFlags,
  display = new ProgressDisplay(),
): Promise<RunView> {
  let ended: RunView;
  try {
    ended = await run.follow({
      onProgress: (view) => display.show(view),
      intervalMs: display.intervalMs,
    });
    display.show(ended);
  } finally {
    display.close();
  }
  printRun(flags, ended);
  process.exitCode = ended.state === 'succeeded' ? 0 : 1;
  return ended;
}

/** `followRun` for a run that this command starts: Ctrl-C cancels it, and a second one stops waiting for that. */
export async function startAndFollow(start: () => Promise<Run>, flags: RunFlags): Promise<RunView> {
  const display = new ProgressDisplay();
  const starting = start();
  let isInterrupted = false;
  const interrupt = (): void => {
    if (isInterrupted) process.exit(130);
    isInterrupted = true;
    display.say('Cancelling. All work is kept.');
    starting.then(
      (run) =>
        run
          .requestCancel()
          .catch((error: unknown) => display.say(`Could not cancel: ${messageOf(error)}`)),
      () => undefined,
    );
  };

  process.on('SIGINT', interrupt);
  try {
    const run = await starting;
    await sleep(HEAD_START_MS);
    return await followRun(run, flags, display);
  } finally {
    process.off('SIGINT', interrupt);
  }
}
