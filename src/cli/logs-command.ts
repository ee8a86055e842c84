import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLog, type LogEntry } from '../client/logs.js';
import { isExtraId } from '../protocol/extras.js';
import { sizeOf } from '../processes/log.js';
import { oneLine } from '../text.js';
import { withKept } from './client.js';
import { colorsFor, print, warn, type GlobalFlags } from './output.js';

export function logs(
  name: string,
  task: string | undefined,
  flags: GlobalFlags & { follow?: boolean },
): Promise<void> {
  return withKept(async (kept) => {
    const run = await kept.find(name);
    const entries = run.logs(task);
    if (flags.json) {
      print(
        flags,
        entries.map((entry) => ({ ...entry, size: sizeOf(entry.log) })),
        () => [],
      );
      return;
    }

    const printer = new LogPrinter();
    await printer.catchUp(entries);
    if (entries.length === 0 && !flags.follow) warn('This run has started no such command.');
    if (!flags.follow) return;
    const ending = run.follow().then(() => true);
    for (let hasEnded = false; !hasEnded; await printer.catchUp(run.logs(task))) {
      hasEnded = await Promise.race([ending, sleep(300, false)]);
    }
  });
}

/** Prints what is new in each log, under a heading whenever the source changes. */
class LogPrinter {
  private readonly printed = new Map<string, number>();
  private current: string | undefined;
  private isMidLine = false;

  async catchUp(entries: LogEntry[]): Promise<void> {
    for (const entry of entries) {
      const start = this.printed.get(entry.log);
      if (start === undefined) await this.introduce(entry);
      for await (const { text, end } of readLog(entry, start)) {
        if (text) await this.introduce(entry);
        await this.write(text);
        this.printed.set(entry.log, end);
      }
    }
  }

  private async introduce({ task, kind, command, log }: LogEntry): Promise<void> {
    if (this.current === log) return;
    this.current = log;
    if (!this.printed.has(log)) this.printed.set(log, 0);
    const whose = task === 'baseline' || isExtraId(task) ? task : `task ${task}`;
    const title = colorsFor(process.stdout).bold(`── ${whose}, ${kind}: ${oneLine(command)}`);
    await this.write(`${this.isMidLine ? '\n' : ''}${title}\n`);
  }

  private async write(text: string): Promise<void> {
    if (text) this.isMidLine = !text.endsWith('\n');
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}
