import { spawn } from 'node:child_process';

/**
 * Keeps the machine from idling to sleep, where it has a way to, until the result is called.
 * The inhibitor runs `cat` on a pipe from this process, and so cannot outlive it.
 */
export function stayAwake(): () => void {
  const [program, ...args] =
    process.platform === 'darwin'
      ? ['caffeinate', '-i', 'cat']
      : ['systemd-inhibit', '--what=idle', '--who=kept', '--why=A plan is running', 'cat'];
  const inhibitor = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] });
  inhibitor.on('error', () => undefined);
  return () => inhibitor.stdin.destroy();
}
