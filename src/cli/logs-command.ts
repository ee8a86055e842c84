import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogEntry } from '../client/logs.js';
import { sizeOf } from '../processes/log.js';
import { oneLine, printable } from '../text.js';
import { withKept } from './client.js';
import { colorsFor, print, type GlobalFlags } from './output.js';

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
    for (const { task, kind, command, log } of entries) {
      const start = this.printed.get(log);
      const size = sizeOf(log);
      if (start !== undefined && size <= start) continue;
      if (this.current !== log) {
        const title = colorsFor(process.stdout).bold(
          `── ${/^(?:baseline|final)$/.test(task) ? task : `task ${task}`}, ${kind}: ${oneLine(command)}`,
        );
        await this.write(`${this.isMidLine ? '\n' : ''}${title}\n`);
      }
      this.current = log;
      this.printed.set(log, size);
      if (size === 0) continue;
      for await (const chunk of fs.createReadStream(log, {
        start,
        end: size - 1,
        encoding: 'utf8',
      }))
        await this.write(printable(chunk as string));
    }
  }

  private async write(text: string): Promise<void> {
    if (text) this.isMidLine = !text.endsWith('\n');
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}
