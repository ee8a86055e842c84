import { createDemoProject } from '../client/demo-project.js';
import { shellWord } from '../text.js';
import { withKept } from './client.js';
import { startAndFollow } from './follow.js';
import { warn, type GlobalFlags } from './output.js';

const INTRODUCTION = `A demo run. Git, Temporal and the tests are real. The agent is scripted: it calls no model,
and copies in prepared code. One task meets a broken environment, and one has a bug.
`;

export async function demo(flags: GlobalFlags & { ui?: boolean }): Promise<void> {
  warn(INTRODUCTION);
  // It has a home of its own, so that it neither disturbs the user's service nor leaves one running.
  const { repository, home, env } = await createDemoProject();
  await withKept(
    async (kept) => {
      const leave = (): void =>
        void kept
          .find('plan.md')
          .then((run) => run.cancel())
          .catch(() => undefined)
          .then(() => kept.down())
          .finally(() => process.exit(1));
      for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, leave);
      try {
        const served = flags.ui ? await kept.serveUi() : undefined;
        if (served) warn(`Web UI: ${served.url}\n`);
        const { branch } = await startAndFollow(() => kept.start('plan.md'), {
          ...flags,
          isDemo: true,
        });
        warn(`\nSee the commits with: git -C ${shellWord(repository)} log --stat ${branch}`);
        if (served) await (await import('./web-ui.js')).showUntilInterrupted(served.url);
      } finally {
        await kept.down();
      }
    },
    { cwd: repository, home, env },
  );
}
