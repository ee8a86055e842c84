import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../errors.js';
import { isAlive, listProcesses, type ProcessId, type ProcessRow } from './table.js';

const GRACE_MS = 3000;
const GIVE_UP_MS = 15_000;
/** Anywhere but on Linux, each look runs ps. */
const POLL_MS = process.platform === 'linux' ? 20 : 100;

/**
 * Ends the processes that carry a mark, with their descendants and their process groups.
 * A mark is the start of an environment entry, which even a process that daemonizes inherits.
 * `group` adds a group whose leader the caller has only just seen alive.
 */
export function endFamily(mark: string, group?: number): Promise<void> {
  return endProcesses((rows, known) => {
    const members = new Set(
      rows.filter((row) => known(row) || row.group === group || row.hasInEnvironment(mark)),
    );
    for (const { pid } of members) {
      for (const row of rows) if (row.parent === pid || row.group === pid) members.add(row);
    }
    return [...members];
  });
}

/** Ends the processes that carry a mark, and not their other children. */
export function endMarked(mark: string): Promise<void> {
  return endProcesses((rows) => rows.filter((row) => row.hasInEnvironment(mark)));
}

/** Ends one process, and not its children. */
export async function endProcess(
  id: ProcessId | null | undefined,
  graceMs = GRACE_MS,
): Promise<void> {
  if (isAlive(id))
    await endProcesses(
      (rows) => rows.filter((row) => row.pid === id?.pid && row.started === id.started),
      graceMs,
    );
}

/** SIGTERM, then SIGKILL, until `select` finds nothing more. */
async function endProcesses(
  select: (rows: ProcessRow[], known: (row: ProcessRow) => boolean) => ProcessRow[],
  graceMs = GRACE_MS,
): Promise<void> {
  const asked = new Map<number, string>();
  const known = (row: ProcessRow): boolean => asked.get(row.pid) === row.started;
  const start = performance.now();

  for (;;) {
    const targets = select(listProcesses(), known).filter((row) => row.pid !== process.pid);
    const waited = performance.now() - start;
    // What survives SIGKILL is another user's, or is stuck in the kernel.
    if (targets.length === 0 || waited > graceMs + GIVE_UP_MS) return;
    for (const row of targets) {
      if (waited > graceMs) signal(row.pid, 'SIGKILL');
      else if (!known(row)) signal(row.pid, 'SIGTERM');
      asked.set(row.pid, row.started);
    }
    await sleep(POLL_MS);
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
