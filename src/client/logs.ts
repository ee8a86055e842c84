import fs from 'node:fs';
import type { CliName } from '../agents/names.js';
import { readable } from '../agents/readable.js';
import { sizeOf } from '../processes/log.js';
import type { RunFolder } from '../runs/run-folder.js';

/** One command that a run has started. */
export interface LogEntry {
  /** A task's id, `baseline`, `final` or a part of the review. */
  task: string;
  /** Such as `set-up`, `gate` or `agent (fix)`. */
  kind: string;
  command: string;
  /** The agent CLI whose events the log holds. */
  cli?: CliName;
  /** The file with its output. */
  log: string;
}

export function listLogs(folder: RunFolder): LogEntry[] {
  return folder
    .steps()
    .flatMap((step) => step.parts())
    .map((part) => ({
      ...part,
      task: part.task === null ? 'baseline' : folder.labelOf(part.task).id,
    }));
}

/** What a log holds from a byte on, in readable pieces. `end` is where to go on from. */
export async function* readLog(
  { log, cli }: Pick<LogEntry, 'log' | 'cli'>,
  start = 0,
): AsyncGenerator<{ text: string; end: number }> {
  if (sizeOf(log) <= start) return;
  let end = start;
  let rest = '';
  for await (const chunk of fs.createReadStream(log, { start, encoding: 'utf8' })) {
    const text = rest + (chunk as string);
    // An event is read only once it is whole.
    const whole = cli ? text.slice(0, text.lastIndexOf('\n') + 1) : text;
    rest = text.slice(whole.length);
    end += Buffer.byteLength(whole);
    yield { text: readable(whole, cli), end };
  }
}
