import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import prettyMs from 'pretty-ms';
import which from 'which';
import { present } from '../errors.js';
import { JsonFile, makeFolder, readText } from '../storage/files.js';
import { endFamily } from './end.js';
import { sizeOf } from './log.js';
import { spawner } from './spawner.js';
import { identify, isAlive, isStillAlive, type ProcessId } from './table.js';

export interface Command {
  /** Holds the output and the exit status, and so is the command's identity. */
  folder: string;
  /** Asked for at each start. */
  script: () => string | Promise<string>;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Says what the command is, to whoever asks `labelIn`. */
  label?: object;
  /** An environment entry that no other command has. */
  mark: { name: string; value: string };
  stdinFile?: string;
  /** By default bash, or else sh. */
  shell?: string;
  niceness?: number;
  timeoutMs: number;
  idleMs?: number;
  /** How often it is started, if it keeps vanishing. */
  maxStarts?: number;
  /** Whether its output says that it is done. It is ended if it then stays alive. */
  isOver?: () => boolean;
  /** Called before the command starts again after it has vanished. */
  beforeRestart?: () => Promise<unknown>;
}

export type Ending =
  | { kind: 'exited'; code: number }
  | { kind: 'timeout' | 'idle' | 'flooded' | 'vanished' | 'lingered' };

interface Progress extends Pick<Command, 'label'> {
  leader: ProcessId;
  starts: number;
  awakeMs: number;
}

const MAX_OUTPUT_GB = 4;
const MAX_STARTS = 10;
const LINGER_MS = 5000;
const TICK_MS = 100;
const SAVE_EVERY_MS = 2000;
/** A tick that takes longer than this spanned a sleep or a freeze, which no deadline counts. */
const LONGEST_TICK_MS = 500;

/** The shell that users' commands run under. */
export function shellFor(env: NodeJS.ProcessEnv): string {
  return which.sync('bash', { path: env['PATH'], nothrow: true }) ?? '/bin/sh';
}

export function logOf(folder: string): string {
  return path.join(folder, 'output.log');
}

function progressIn(folder: string): JsonFile<Progress> {
  return new JsonFile(path.join(folder, 'process.json'));
}

/** `undefined` until the folder's command has started. */
export function labelIn(folder: string): object | undefined {
  return progressIn(folder).read()?.label;
}

/**
 * Runs a command in a process that outlives this one. Called again for the same folder, from any
 * process, it attaches to the command or collects its result. Aborting ends the command.
 */
export async function runDetached(command: Command, abort: AbortSignal): Promise<Ending> {
  const progressFile = progressIn(command.folder);
  // Ending a command makes it exit, so a missed deadline is stored first.
  const deadlineFile = new JsonFile<Ending>(path.join(command.folder, 'deadline.json'));
  const mark = `${command.mark.name}=${command.mark.value}`;
  let progress = progressFile.read();
  let group = isAlive(progress?.leader) ? progress?.leader.pid : undefined;
  let exited: Promise<unknown> | undefined;

  const record = (leader: ProcessId): void => {
    group = leader.pid;
    const { starts = 0, awakeMs = 0 } = progress ?? {};
    progress = { label: command.label, leader, starts: starts + 1, awakeMs };
    progressFile.write(progress);
  };

  try {
    for (;;) {
      if (progress) {
        const missed =
          deadlineFile.read() ?? (await watch(command, progress, progressFile, abort, exited));
        if (missed) return await deadlineFile.once(() => Promise.resolve(missed));
        const code = readStatus(command.folder);
        if (code !== undefined) return { kind: 'exited', code };
        if (progress.starts >= (command.maxStarts ?? MAX_STARTS)) return { kind: 'vanished' };
        await endFamily(mark, group);
        await command.beforeRestart?.();
      }
      abort.throwIfAborted();
      ({ exited } = await start(command, record));
    }
  } finally {
    await endFamily(mark, group);
  }
}

/** The exit code, unless it only records the signal that shut the machine down. */
function readStatus(folder: string): number | undefined {
  const file = path.join(folder, 'status');
  const code = Number.parseInt(readText(file) ?? '');
  if (Number.isNaN(code)) return undefined;
  const predatesBoot = fs.statSync(file).mtimeMs < Date.now() - os.uptime() * 1000;
  if (code <= 128 || !predatesBoot) return code;
  fs.rmSync(file);
  return undefined;
}

async function start(
  command: Command,
  record: (leader: ProcessId) => void,
): Promise<{ exited: Promise<unknown> }> {
  const { cwd, mark, niceness } = command;
  const pid = await spawner.holdWrapper({
    folder: makeFolder(command.folder),
    shell: command.shell ?? shellFor(command.env),
    script: await command.script(),
    stdinFile: command.stdinFile ?? '/dev/null',
    cwd,
    env: { ...command.env, [mark.name]: mark.value, PWD: cwd },
  });
  try {
    record(present(identify(pid), 'the new process'));
    if (niceness) os.setPriority(pid, Math.max(niceness, os.getPriority()));
  } catch (error) {
    void spawner.releaseWrapper(pid, false);
    throw error;
  }
  return { exited: spawner.releaseWrapper(pid, true) };
}

/** Waits until the process is gone, or gives the deadline that it has passed. */
async function watch(
  command: Command,
  progress: Progress,
  progressFile: JsonFile<Progress>,
  abort: AbortSignal,
  exited: Promise<unknown> | undefined,
): Promise<Ending | undefined> {
  let wake = (): void => undefined;
  void exited?.then(() => wake());
  let output = { size: 0, at: progress.awakeMs };
  let savedAt = progress.awakeMs;
  let overSince: number | undefined;

  for (let alive = isAlive(progress.leader); alive; alive = isStillAlive(progress.leader)) {
    abort.throwIfAborted();
    const size = sizeOf(logOf(command.folder));
    if (size !== output.size) output = { size, at: progress.awakeMs };
    if (size > MAX_OUTPUT_GB * 2 ** 30) return { kind: 'flooded' };
    if (progress.awakeMs > command.timeoutMs) return { kind: 'timeout' };
    if (progress.awakeMs - output.at > (command.idleMs ?? Infinity)) return { kind: 'idle' };

    const before = performance.now();
    await Promise.race([sleep(TICK_MS), new Promise<void>((resolve) => (wake = resolve))]);
    progress.awakeMs += Math.min(performance.now() - before, LONGEST_TICK_MS);
    if (progress.awakeMs - savedAt > SAVE_EVERY_MS) {
      savedAt = progress.awakeMs;
      saveIfPossible(progressFile, progress);
      overSince = command.isOver?.() ? (overSince ?? savedAt) : undefined;
      if (savedAt - (overSince ?? savedAt) > LINGER_MS) return { kind: 'lingered' };
    }
  }
  abort.throwIfAborted();
  return undefined;
}

/** A disk that is full for a moment is no reason to end a healthy agent. */
function saveIfPossible(file: JsonFile<Progress>, progress: Progress): void {
  try {
    file.write(progress);
  } catch {
    // The next save catches up.
  }
}

export function succeeded(ending: Ending): boolean {
  return ending.kind === 'exited' && ending.code === 0;
}

export function describeEnding(
  ending: Ending,
  command: Pick<Command, 'timeoutMs' | 'idleMs' | 'maxStarts'>,
): string {
  switch (ending.kind) {
    case 'exited':
      return `exited with ${ending.code}`;
    case 'timeout':
      return `was ended after its time limit of ${prettyMs(command.timeoutMs)}`;
    case 'idle':
      return `was ended after ${prettyMs(command.idleMs ?? 0)} without output`;
    case 'flooded':
      return `was ended for printing more than ${MAX_OUTPUT_GB} GB`;
    case 'lingered':
      return 'was ended for staying alive after its last word';
    case 'vanished':
      return command.maxStarts === 1
        ? 'was killed before it could finish, or the machine stopped'
        : `was killed ${MAX_STARTS} times before it could finish`;
  }
}
