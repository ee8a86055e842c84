// Single commands and calls, on small and large inputs. Each figure is a median.
import { chainOf } from '../test/support/plans.js';
import { BUG, Project } from '../test/support/project.js';
import { timeFaces } from './clients.js';
import { medianMs } from './measure.js';

export async function commands(machine, show) {
  const time = async (what, args, options, target) => {
    const run = async () => {
      const { code, stderr } = await machine.kept(args, options);
      if (code !== 0) throw new Error(stderr);
    };
    show(what, await medianMs(run), 'ms', target);
  };
  const QUICK = { atMost: 200 };
  const planned = (count) => ({ cwd: new Project(machine, chainOf(count)).root });
  const stop = { session_id: 'a', last_assistant_message: 'The beds are dug.' };

  await time('--help', ['--help'], {}, QUICK);
  await time('plan, 12 tasks', ['plan', 'plan.md'], planned(12), QUICK);
  await time('plan, 2,000 tasks', ['plan', 'plan.md'], planned(2000));
  await time('classify, one line', ['classify'], { input: BUG }, QUICK);
  await time('classify, 20 MB', ['classify'], {
    input: 'ok 1 - waters the beds\n'.repeat(870_000),
  });
  await time('hook stop', ['hook', 'stop'], { input: JSON.stringify(stop) }, QUICK);
}

export async function faces(machine, show) {
  const { id } = await new Project(machine, chainOf(12)).run();
  await timeFaces(machine, show, { add: 400, list: 400, show: 400, status: 400 }, id);
}

export async function watching(machine, show) {
  const project = new Project(machine, chainOf(2000)).when('1.implement', 'await never');
  const { id } = await project.start();
  await timeFaces(
    machine,
    (what, ...rest) => show(`2,000 open tasks: ${what}`, ...rest),
    { show: 400 },
    id,
  );
}
