import type { LandOptions } from '../client/land.js';
import { oneLine, printable } from '../text.js';
import { withKept } from './client.js';
import { print, warn, type GlobalFlags } from './output.js';
import { commandAndOutput } from './run-text.js';

export function land(name: string, flags: GlobalFlags & LandOptions): Promise<void> {
  return withKept(async (kept) => {
    const run = await kept.find(name);
    const interrupted = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.once(signal, () => interrupted.abort());
    const landing = await run
      .land({ into: flags.into, pr: flags.pr, signal: interrupted.signal })
      .catch((error: unknown) => {
        throw interrupted.signal.aborted ? new Error('Interrupted. Nothing has changed.') : error;
      });

    for (const warning of landing.warnings) warn(`Warning: ${warning}`);
    if (landing.state === 'refused') process.exitCode = 1;
    const base = oneLine(landing.base);
    print(flags, landing, (_, colors) => {
      switch (landing.state) {
        case 'landed':
          return [
            `${colors.green('Landed')} ${landing.branch} on ${base}, which is now at ${landing.commit.slice(0, 7)}.`,
          ];
        case 'already-landed':
          return [`${base} has all of ${landing.branch} already.`];
        case 'pull-request':
          return [`Pushed ${landing.branch}. Its pull request: ${oneLine(landing.url)}`];
        case 'refused':
          return [
            ...commandAndOutput(landing.evidence, colors),
            ...(landing.evidence?.log ? [`  Log: ${printable(landing.evidence.log)}`] : []),
            `${colors.red('Nothing has changed.')} ${printable(landing.detail)}`,
          ];
      }
    });
  });
}
