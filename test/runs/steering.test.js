import fs from 'node:fs';
import { sharedMachine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { headlineOf, Project, reportOf, statesOf } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const HALF_WAY = 'if [ ! -e half.txt ]; then touch half.txt; sleep 600 & mark begun; wait; fi';

/** `undefined` until the workflow has started. */
function statusOf(id) {
  return machine.temporal('workflow', 'describe', '-w', id, '-o', 'json').then(
    (json) => JSON.parse(json).workflowExecutionInfo.status,
    () => undefined,
  );
}

/** Task 1 has landed, and the agent of task 2 is half-way. */
async function underWay(start = (project) => project.start()) {
  const project = new Project(machine, chainOf(3)).when('2.implement', HALF_WAY);
  const started = start(project);
  await project.marked('begun');
  return { project, started };
}

async function expectStopped(project, state) {
  const run = await project.show();
  expect([run.state, ...statesOf(run)]).toEqual([state, 'landed', 'pending', 'pending']);
  expect(headlineOf(run)).toBe(`# Garden: ${state}`);
  expect(reportOf(run)).toContain(run.tasks[1].work);
  expect(project.filesOn(run.tasks[1].work)).toEqual(['1.txt', 'half.txt']);
  expect([machine.steps(), project.worktreeCount()]).toEqual([[], 1]);
}

test('cancel ends the agent and keeps its work, and the next run starts from that', async () => {
  const { project, started } = await underWay();
  expect(fs.existsSync((await started).report)).toBe(false);
  expect((await project.json(['cancel', 'plan.md'])).state).toBe('cancelled');
  await expectStopped(project, 'cancelled');

  await project.run();
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', '3.txt', 'half.txt']);
});

test('Ctrl-C cancels', async () => {
  const { project, started } = await underWay((it) => it.kept('run', 'plan.md'));
  started.child.kill('SIGINT');
  expect((await started).code).toBe(1);
  await expectStopped(project, 'cancelled');
});

test('a closed terminal does not cancel, and the same command attaches', async () => {
  const project = new Project(machine, [{}]).when('1.implement', 'mark begun; await go');
  const first = project.kept('run', 'plan.md');
  await project.marked('begun');
  first.child.kill('SIGHUP');
  await first;
  project.write({ 'plan.md': 'half-edited' });
  expect((await project.start()).state).toBe('running');
  project.mark('go');
  await project.json(['watch', 'plan.md']);
  expect(project.turns()).toEqual(['1.implement']);
});

test.each([
  ['cancel', 'cancelled'],
  ['terminate', 'terminated'],
])("Temporal's own %s gets a true report, with no command from the user", async (verb, state) => {
  const { project, started } = await underWay();
  const { id, report } = await started;
  await machine.temporal('workflow', verb, '--workflow-id', id);
  await eventually(() => fs.existsSync(report));
  await expectStopped(project, state);
});

test("ending one task's workflow quarantines that task alone, with its work", async () => {
  const project = new Project(machine, [{}, {}])
    .when('1.implement', HALF_WAY)
    .when('2.implement', 'await go');
  const { id } = await project.start();
  await project.marked('begun');
  await eventually(() => statusOf(`${id}/task-1`));
  await machine.temporal('workflow', 'terminate', '--workflow-id', `${id}/task-1`);
  await eventually(async () => (await project.show()).tasks[0].reason === 'step-failed');

  await project.json(['retry', 'plan.md', '1']);
  project.mark('go');
  await project.json(['watch', 'plan.md']);
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', 'half.txt']);
});

test("a step that cannot be carried out fails its task's workflow, and no other", async () => {
  const project = new Project(machine, [{}, {}]).when('1.implement', 'rm -rf "$PWD"; exit');
  const run = await project.run(1);
  expect(statesOf(run)).toEqual(['step-failed', 'landed']);
  expect(await statusOf(`${run.id}/task-1`)).toBe('WORKFLOW_EXECUTION_STATUS_FAILED');
});

test('a paused run lands what is under way and starts no agent', async () => {
  const project = new Project(machine, chainOf(2)).when('1.implement', 'await go');
  await project.start();
  expect((await project.json(['pause', 'plan.md'])).state).toBe('paused');
  project.mark('go');
  await eventually(async () => (await project.show()).tasks[0].state === 'landed');
  expect(statesOf(await project.show())).toEqual(['landed', 'pending']);

  await project.json(['resume', 'plan.md']);
  await project.json(['watch', 'plan.md']);
  expect((await project.kept('pause', 'plan.md')).code).toBe(2);
});

test('retry cuts a wait short', async () => {
  const project = new Project(machine, [{}], { settings: { retry: { infra: ['1h'] } } });
  project.when('gate', '[ -e "$SCENE/rain" ] || { echo FAILCLASS=infra; exit 1; }');
  await project.start();
  await eventually(async () =>
    (await project.show()).tasks[0].step?.startsWith('waiting to retry'),
  );
  project.mark('rain');
  await project.json(['retry', 'plan.md', '1']);
  expect((await project.json(['watch', 'plan.md'])).state).toBe('succeeded');
});

test('retry in an open run brings back a quarantined task and those skipped for it', async () => {
  const project = new Project(machine, [{}, { after: [1] }, {}])
    .when('1.implement', 'exit 1')
    .when('3.implement', 'await go');
  await project.start();
  await eventually(async () => (await project.show()).tasks[1].state === 'skipped');
  for (const [task, words] of [
    ['2', 'Retry the quarantined task'],
    ['3', 'is running'],
    ['8', 'no task 8'],
  ]) {
    expect(await project.kept('retry', 'plan.md', task, '--note', 'Refused.')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
  }

  project.when('1.implement', '').when('2.implement', 'mark go');
  await project.json(['retry', 'plan.md', '1']);
  expect(statesOf(await project.json(['watch', 'plan.md']))).toEqual([
    'landed',
    'landed',
    'landed',
  ]);
  expect(project.prompt('2.implement')).not.toContain('Refused.');
});
