import { sharedMachine } from '../support/machine.js';
import { Project, reportOf, statesOf } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const limitedFor = (seconds) =>
  `echo "Claude AI usage limit reached|$(($(date +%s) + ${seconds}))"; exit 1`;
const BY_FALLBACK = { command: 'echo fallback > "$KEPT_TASK_ID.txt"' };

test('a usage limit holds every task on that agent until its reset', async () => {
  const project = new Project(machine, [{}, {}], { settings: { parallel: 1 } })
    .when(
      '1.implement',
      `[ -e "$SCENE/reset" ] || { mark reset $(($(date +%s) + 2)); echo "Claude AI usage limit reached|$(cat "$SCENE/reset")"; exit 1; }`,
    )
    .when('2.implement', 'mark second "$(date +%s)"');
  const run = await project.run();
  expect(run.tasks.map((task) => task.rungs)).toEqual([{ 'usage-limit': 1 }, {}]);
  expect(Number(project.marks('second'))).toBeGreaterThanOrEqual(Number(project.marks('reset')));
});

test('while one agent is at its limit the fallback takes its tasks, with their work so far', async () => {
  const project = new Project(machine, [{}, {}], {
    settings: { parallel: 1, fallback: BY_FALLBACK },
  });
  project.when('1.implement', `touch begun.txt; ${limitedFor(3600)}`);
  await project.run();
  expect(project.turns()).toEqual(['1.implement']);
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', 'begun.txt']);
});

test('a limit that lasts over a day is not waited for', async () => {
  const project = new Project(machine, [{}, {}], { settings: { parallel: 1 } }).when(
    '1.implement',
    limitedFor(3 * 86_400),
  );
  expect(statesOf(await project.run(1))).toEqual(['agent-quota', 'agent-quota']);
  expect(project.turns()).toHaveLength(1);
});

test('a task whose fallback cannot start is retried from the work of its first agent', async () => {
  const settings = { fallback: { command: limitedFor(3 * 86_400) }, retry: { fixes: 0 } };
  const project = new Project(machine, [{}, {}, {}], { settings })
    .when('1.implement', 'touch bug')
    .when('2.implement', 'if [ -e bug ]; then mv bug mended.txt; else await limited; touch bug; fi')
    .when('3.implement', 'await go');
  await project.start();
  const refused = (task) =>
    eventually(async () => (await project.show()).tasks[task].reason === 'agent-quota');
  await refused(0);
  project.mark('limited');
  await refused(1);

  await project.json(['retry', 'plan.md', '2']);
  project.mark('go');
  await project.json(['watch', 'plan.md'], 1);
  expect(project.filesOn()).toEqual(['2.txt', '3.txt', 'mended.txt']);
});

test('the wait for a limit shows, outlasts the service, and can be cancelled', async () => {
  const project = new Project(machine, [{}, {}], { settings: { parallel: 1 } }).when(
    '1.implement',
    limitedFor(3600),
  );
  await project.start();
  const step = await eventually(
    async () => /at a usage limit until .*/.exec((await project.show()).tasks[0].step)?.[0],
  );
  await machine.json(['down']);
  expect((await project.show()).tasks[0].step).toBe(step);
  expect((await project.json(['cancel', 'plan.md'])).state).toBe('cancelled');
  expect(project.turns()).toHaveLength(1);
});

test('words about limits from an agent that succeeded mean nothing', async () => {
  const project = new Project(machine, [{}]).when(
    '1.implement',
    `echo "Added the banner: You've hit your limit. Not logged in."`,
  );
  expect((await project.run()).tasks[0].rungs).toEqual({});
});

test('a logged-out agent is started once, the fallback is not, and the report says it once', async () => {
  const project = new Project(machine, [{}, {}, {}], {
    settings: { parallel: 1, fallback: BY_FALLBACK },
  });
  project.when('1.implement', 'echo "Not logged in"; exit 1');
  const run = await project.run(1);
  expect(statesOf(run)).toEqual(['agent-auth', 'agent-auth', 'agent-auth']);
  expect(project.turns()).toHaveLength(1);
  expect(reportOf(run).match(/^## .*agent-auth/gm)).toHaveLength(1);
});
