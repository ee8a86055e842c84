// The shell that a detached command runs under.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { present } from '../errors.js';

export interface WrapperCall {
  /** Gets the output and the exit status. */
  folder: string;
  shell: string;
  script: string;
  stdinFile: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

// The wrapper runs nothing until it is told that its id is on disk, so a worker that dies in between
// leaves nothing behind. Its trap keeps it alive through a `kill 0`, to record the status.
// Last it ends what is left of its group, which a worker that comes later could not safely name.
const WRAPPER = `read go || exit
trap : HUP INT TERM
"$2" -c "$3" <"$4" >>"$1/output.log" 2>&1
echo $? >"$1/status"
kill 0`;

const held = new Map<number, { stdin: Writable; exited: Promise<unknown> }>();

/** Starts a wrapper that waits for `releaseWrapper`, and gives its process id. */
export async function holdWrapper(call: WrapperCall): Promise<number> {
  const { folder, shell, script, stdinFile, cwd, env } = call;
  const child = spawn('/bin/sh', ['-c', WRAPPER, 'kept-step', folder, shell, script, stdinFile], {
    cwd,
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = new Promise((resolve) => child.once('exit', resolve));
  await once(child, 'spawn');
  child.unref();
  // A wrapper that is killed this early is noticed like any other.
  child.stdin.on('error', () => undefined);
  const pid = present(child.pid, 'a process id');
  held.set(pid, { stdin: child.stdin, exited });
  return pid;
}

/** Has the wrapper run its command, or leave without. Settles when it has exited. */
export async function releaseWrapper(pid: number, runs: boolean): Promise<void> {
  const wrapper = held.get(pid);
  held.delete(pid);
  wrapper?.stdin.end(runs ? 'go\n' : '');
  await wrapper?.exited;
}
