import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

let inhibitor: ChildProcess | undefined;

/**
 * Keeps the machine from idling to sleep, or lets it again. It fails where there is no way to.
 * The inhibitor runs `cat` on a pipe from this process, and so cannot outlive it.
 */
export async function stayAwake(isWanted: boolean): Promise<void> {
  if (!isWanted) {
    inhibitor?.stdin?.destroy();
    inhibitor = undefined;
  } else if (!inhibitor) {
    const [program, ...args] =
      process.platform === 'darwin'
        ? ['caffeinate', '-i', 'cat']
        : ['systemd-inhibit', '--what=idle', '--who=kept', '--why=A plan is running', 'cat'];
    inhibitor = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] });
    await once(inhibitor, 'spawn');
  }
}
