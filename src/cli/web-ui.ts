import open from 'open';
import { isTerminal, warn } from './output.js';

/** Opens a page if someone is there to see it, and waits for Ctrl-C. */
export async function showUntilInterrupted(url: string): Promise<void> {
  warn('The Web UI has no login, so it is served only until you press Ctrl-C.');
  const alive = setInterval(() => undefined, 60_000);
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
  });
  if (isTerminal(process.stderr)) await open(url).catch(() => undefined);
  await interrupted;
  clearInterval(alive);
}
