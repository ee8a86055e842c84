import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

let pipe: Writable | undefined;

/**
 * Keeps the machine from idling to sleep, where it has a way to, or lets it again.
 * The inhibitor runs `cat` on a pipe from this process, and so cannot outlive it.
 */
export function stayAwake(isWanted: boolean): void {
  if (isWanted) {
    pipe ??= inhibit();
  } else {
    pipe?.destroy();
    pipe = undefined;
  }
}

function inhibit(): Writable {
  const [program, ...args] =
    process.platform === 'darwin'
      ? ['caffeinate', '-i', 'cat']
      : ['systemd-inhibit', '--what=idle', '--who=kept', '--why=A plan is running', 'cat'];
  const inhibitor = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] });
  return inhibitor.on('error', () => undefined).stdin;
}
