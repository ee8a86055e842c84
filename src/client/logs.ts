import { FINAL_CHECK } from '../runs/final-check.js';
import type { RunFolder } from '../runs/run-folder.js';

/** One command that a run has started. */
export interface LogEntry {
  /** A task's id, `baseline` or `final`. */
  task: string;
  /** Such as `set-up`, `gate` or `agent (fix)`. */
  kind: string;
  command: string;
  /** The file with its output. */
  log: string;
}

export function listLogs(folder: RunFolder): LogEntry[] {
  const { tasks } = folder.snapshot;
  return folder
    .steps()
    .flatMap((step) => step.parts())
    .map((part) => ({
      ...part,
      task: part.task === null ? 'baseline' : (tasks[part.task] ?? FINAL_CHECK).id,
    }));
}
