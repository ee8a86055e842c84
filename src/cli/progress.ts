// Showing a run as it goes, on stderr: redrawn in place in a terminal, and as plain lines otherwise.
import cliTruncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import type { RungName } from '../failures/rungs.js';
import { cautions, elapsed, nameOf } from '../reports/outcome.js';
import { allSteps, type RunView, type TaskView } from '../reports/run-view.js';
import { RUNGS } from '../reports/wording.js';
import { oneLine } from '../text.js';
import { colorsFor, isTerminal } from './output.js';
import { heading, standing, stateAndCommit, taskTable } from './run-text.js';

const colors = colorsFor(process.stderr);

export class ProgressDisplay {
  private readonly isLive = isTerminal(process.stderr);
  private live: ReturnType<typeof createLogUpdate> | undefined;
  /** Each look costs the service a query, and plain lines tell the time only to the second. */
  readonly intervalMs = this.isLive ? 250 : 1000;
  private readonly seen = new Map<string, TaskView>();
  private readonly said = new Set<string>();
  private state: RunView['state'] | undefined;

  show(run: RunView): void {
    if (!this.state) for (const line of heading(run, colors)) this.say(line);
    for (const caution of run.endedAt ? [] : cautions(run)) {
      if (!this.said.has(caution)) this.say(colors.yellow(`Note: ${oneLine(caution)}`));
      this.said.add(caution);
    }

    const clock = `[${elapsed(run, Date.now()).padStart(6)}]`;
    for (const task of allSteps(run)) {
      for (const news of this.newsOf(task))
        this.say(`${colors.dim(clock)} ${nameOf(task)}: ${news}`);
      this.seen.set(task.id, task);
    }
    if (!this.isLive && !run.endedAt && run.state !== (this.state ?? 'running'))
      this.say(
        `${clock} The run is ${run.state}.${run.state === 'paused' ? ` Carry on with: kept resume ${run.id}` : ''}`,
      );
    this.state = run.state;
    if (this.isLive) this.live ??= createLogUpdate(process.stderr, { showCursor: true });
    this.live?.(frame(run));
  }

  /** Prints a line that stays. */
  say(line: string): void {
    this.live?.clear();
    process.stderr.write(`${line}\n`);
  }

  close(): void {
    this.live?.clear();
    this.live?.done();
  }

  /** The table shows states, so in a terminal only the rungs are news. */
  private newsOf(task: TaskView): string[] {
    const before = this.seen.get(task.id);
    if (before === task) return [];
    const rungs = (Object.keys(task.rungs) as RungName[]).filter(
      (rung) => before && task.rungs[rung] !== before.rungs[rung],
    );
    const news = rungs.map((rung) => RUNGS[rung].cause);
    const words = (view: TaskView): string => view.step ?? stateAndCommit(view);
    const isNew = before ? words(task) !== words(before) : task.state !== 'pending';
    return isNew && !this.isLive ? [...news, words(task)] : news;
  }
}

function frame(run: RunView): string {
  const width = process.stderr.columns || 80;
  const room = Math.max(3, (process.stderr.rows || 24) - 5);
  const all = allSteps(run);
  const urgency = (task: TaskView): number =>
    ['running', 'quarantined', 'pending', 'skipped', 'landed', 'done'].indexOf(task.state);
  const chosen = new Set(
    all.length > room ? all.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room) : all,
  );
  const table = taskTable(
    run,
    all.filter((task) => chosen.has(task)),
    colors,
    Math.max(16, Math.min(40, Math.floor(width / 4))),
  );
  return ['', ...table, '', standing(run, colors)]
    .map((line) => cliTruncate(line, width - 1))
    .join('\n');
}
