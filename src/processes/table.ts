// The machine's processes: from /proc on Linux, from ps on macOS.
import { spawnSync, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';

/** An id is reused, so it names a process only together with its start time. */
export interface ProcessId {
  pid: number;
  started: string;
}

export interface ProcessRow extends ProcessId {
  parent: number;
  group: number;
  /** Whether the process's environment holds an entry that starts with this text. */
  hasInEnvironment(entry: string): boolean;
}

const IS_LINUX = process.platform === 'linux';
/** Among a process's flags. */
const PF_KTHREAD = 0x200000;

export function listProcesses(): ProcessRow[] {
  if (!IS_LINUX) return fromPs('-A');
  const names = fs.readdirSync('/proc');
  const skipped = kernelThreads();
  return names.flatMap((name) =>
    /^\d+$/.test(name) && !skipped.has(name) ? fromProc(Number(name)) : [],
  );
}

/** They are often most of the table. Process 2 starts them all, except in a container. */
function kernelThreads(): Set<string> {
  const isKernels = Number(statOf(2)[6]) & PF_KTHREAD;
  return new Set(isKernels ? readProc('2/task/2/children').split(' ') : []);
}

export function identify(pid: number): ProcessId | undefined {
  const [row] = IS_LINUX ? fromProc(pid) : fromPs(`-p${pid}`);
  return row && { pid, started: row.started };
}

export function isAlive(id: ProcessId | null | undefined): boolean {
  return !!id && identify(id.pid)?.started === id.started;
}

/** For polling a process that was alive a moment ago, where `isAlive` would start a ps each time. */
export function isStillAlive(id: ProcessId): boolean {
  if (IS_LINUX) return isAlive(id);
  try {
    return process.kill(id.pid, 0);
  } catch {
    return false;
  }
}

export function isRunning(child: ChildProcess): boolean {
  return child.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

let bootId: string | undefined;

/** The fields after the program's name, which may hold spaces and parentheses. */
function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function fromProc(pid: number): ProcessRow[] {
  const fields = statOf(pid);
  if (!fields[0] || fields[0] === 'Z' || fields[0] === 'X') return [];
  // The start time counts from boot, so it can recur after a reboot.
  bootId ??= readProc('sys/kernel/random/boot_id').trim();
  return [
    {
      pid,
      parent: Number(fields[1]),
      group: Number(fields[2]),
      started: `${bootId}/${fields[19]}`,
      hasInEnvironment: (entry) => `\0${readProc(`${pid}/environ`)}`.includes(`\0${entry}`),
    },
  ];
}

/** Empty for a process that has ended or is another user's. */
function readProc(file: string): string {
  try {
    return fs.readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function fromPs(selection: string): ProcessRow[] {
  const { stdout, error, signal } = spawnSync(
    '/bin/ps',
    [selection, '-Eww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='],
    {
      encoding: 'utf8',
      env: { LC_ALL: 'C', TZ: 'UTC' },
      maxBuffer: 2 ** 28,
    },
  );
  // No answer must not read as no process.
  if (error ?? signal) throw new Error(`ps failed: ${error?.message ?? signal}`);
  return parsePs(stdout);
}

/** Reads BSD `ps -E`, which prints each process's environment after its command. */
export function parsePs(output: string): ProcessRow[] {
  return output.split('\n').flatMap((line) => {
    const [, pid, parent, group, state = '', started = '', command = ''] =
      /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})(.*)/.exec(line) ?? [];
    if (!pid || state.startsWith('Z')) return [];
    const hasInEnvironment = (entry: string): boolean => command.includes(` ${entry}`);
    return [
      { pid: Number(pid), parent: Number(parent), group: Number(group), started, hasInEnvironment },
    ];
  });
}
