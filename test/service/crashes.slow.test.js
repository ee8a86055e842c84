import fs from 'node:fs';
import path from 'node:path';
import { freshMachines } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { headlineOf, Project } from '../support/project.js';
import { eventually } from '../support/wait.js';

const newMachine = freshMachines();

/** Task 1 has landed, and the agent of task 2 has begun and waits for the mark `go`. */
async function underWay(settings) {
  const machine = newMachine();
  const project = new Project(machine, chainOf(3), { settings }).when(
    '2.implement',
    'echo x >> starts.txt; mark begun; await go',
  );
  const { id, report } = await project.start();
  await project.marked('begun');
  return { machine, project, id, report };
}

const ONCE_EACH = ['1.implement', '2.implement', '3.implement'];

test('an agent outlives the death of each part of the service, and of all of them', async () => {
  const { machine, project } = await underWay();
  const following = project.run();
  for (const parts of [
    ['worker'],
    ['server'],
    ['supervisor'],
    ['supervisor', 'worker', 'server'],
  ]) {
    const before = await eventually(async () => {
      const status = await machine.json(['status']);
      return status.running && status;
    });
    await machine.signal(parts);
    expect((await project.show()).state).toBe('running');
    expect((await machine.json(['status'])).pids[parts[0]]).not.toBe(before.pids[parts[0]]);
  }
  project.mark('go');
  await following;
  expect(project.turns()).toEqual(ONCE_EACH);
});

test("the worker's spawner takes the worker with it, and the agent that it started lives on", async () => {
  const { machine, project } = await underWay();
  const [worker] = machine.pids(['worker']);
  expect(await machine.signal(['spawner'])).toBe(1);
  await eventually(() => machine.pids(['worker'])[0] !== worker);
  project.mark('go');
  await project.run();
  expect(project.turns()).toEqual(ONCE_EACH);
});

test('a new worker leaves what a running gate has built where it is', async () => {
  const machine = newMachine();
  const project = new Project(machine, chainOf(1)).when(
    'gate',
    '[ "$KEPT_TASK_ID" != 1 ] || { touch built; mark gating; await go; [ -e built ] || exit 1; }',
  );
  await project.start();
  await project.marked('gating');
  const records = () =>
    fs
      .readdirSync(machine.home, { recursive: true })
      .filter((name) => name.endsWith('process.json'))
      .map((name) => fs.readFileSync(path.join(machine.home, name), 'utf8'));
  await eventually(async () => (await project.show()).gates[0].standing === 'binds');
  await machine.json(['down']);
  const before = records();
  await machine.json(['up']);
  // A worker that watches a command notes its time every so often.
  await eventually(() => before.some((record) => !records().includes(record)));
  project.mark('go');

  const run = await project.run();

  expect(run.tasks[0].rungs).toEqual({});
  expect(project.turns()).toEqual(['1.implement']);
});

test('an agent that finishes while the service is down is collected', async () => {
  const { machine, project } = await underWay();
  expect((await machine.json(['down'])).attention.join()).toContain('One run is open');
  project.mark('go');
  await eventually(() => machine.steps().length === 0);
  await project.run();
  expect(project.turns()).toEqual(ONCE_EACH);
});

test('after a power cut the step starts again on its partial work, despite stale locks, and it costs no try', async () => {
  const { machine, project } = await underWay();
  await machine.cutPower();
  const gitDir = path.join(project.root, '.git');
  const locks = fs
    .readdirSync(path.join(gitDir, 'worktrees'))
    .map((name) => `worktrees/${name}/index.lock`);
  for (const lock of [...locks, 'refs/kept/plan/head.lock'])
    fs.writeFileSync(path.join(gitDir, lock), '');
  fs.mkdirSync(path.join(machine.home, 'service.lock'));
  project.mark('go');

  const run = await project.run();

  expect(project.git('show', 'kept/plan:starts.txt')).toBe('x\nx');
  expect(run.tasks[1].rungs).toEqual({});
  expect(project.landedIds()).toEqual(['1', '2', '3']);
});

test('a worktree that git was killed in the middle of adding does not fail the run', async () => {
  const { machine, project } = await underWay();
  await machine.cutPower();
  const [worktrees] = fs.globSync('runs/*/worktrees', { cwd: machine.home });
  const entry = path.join(project.root, '.git/worktrees/half');
  fs.mkdirSync(entry);
  fs.writeFileSync(path.join(entry, 'gitdir'), path.join(machine.home, worktrees, 'half/.git'));
  fs.writeFileSync(path.join(entry, 'commondir'), '');
  expect(() => project.git('worktree', 'list')).toThrow('commondir');
  project.mark('go');

  await project.run();

  expect(project.landedIds()).toEqual(['1', '2', '3']);
  expect(fs.existsSync(entry)).toBe(false);
});

test('time that the worker spends frozen counts against no deadline', async () => {
  const { machine, project } = await underWay({ timeouts: { agent: '5s', idle: '5s' } });
  await machine.signal(['worker', 'server'], 'SIGSTOP');
  const frozenAt = Date.now();
  await eventually(() => Date.now() - frozenAt > 5500);
  await machine.signal(['worker', 'server'], 'SIGCONT');
  await project.show();
  project.mark('go');
  await project.run();
  expect(project.turns()).toEqual(ONCE_EACH);
});

test('with KEPT_HOME deleted under a run, the next one ends its agent and runs no landed task again', async () => {
  const { machine, project } = await underWay();
  await machine.json(['down']);
  fs.rmSync(machine.home, { recursive: true });
  project.when('2.implement', '');

  await project.run();

  expect(project.turns()).toEqual(['1.implement', '2.implement', '2.implement', '3.implement']);
  expect([machine.steps(), project.worktreeCount()]).toEqual([[], 1]);
});

test('a run that is terminated while there is no worker is closed when one is back', async () => {
  const { machine, project, id, report } = await underWay();
  const env = await machine.json(['env']);
  await machine.signal(['supervisor', 'worker']);
  await machine.temporalAt(env, 'workflow', 'terminate', '--workflow-id', id);

  await machine.json(['up']);

  await eventually(() => fs.existsSync(report));
  expect(headlineOf({ report })).toBe('# Garden: terminated');
  expect(project.filesOn((await project.show()).tasks[1].work)).toContain('starts.txt');
  expect(machine.steps()).toEqual([]);
});

test('a run whose database is lost is closed, and its work is where the next one starts', async () => {
  const { machine, project } = await underWay();
  await machine.json(['down']);
  fs.rmSync(path.join(machine.home, 'temporal'), { recursive: true });
  project.when('2.implement', 'echo x >> starts.txt');
  await project.run();
  expect(project.git('show', 'kept/plan:starts.txt')).toBe('x\nx');
  expect(machine.steps()).toEqual([]);
});

test('work that cannot be saved stays in its worktree, and is saved once it can be', async () => {
  const { machine, project } = await underWay();
  const obstacle = path.join(project.root, '.git/refs/kept/plan/work');
  fs.rmSync(obstacle, { recursive: true, force: true });
  fs.writeFileSync(obstacle, `${project.git('rev-parse', 'HEAD')}\n`);

  const { warnings } = await project.json(['cancel', 'plan.md']);
  const [, worktree] = /which is still in (.*?): /.exec(warnings.join());
  expect(fs.existsSync(path.join(worktree, 'starts.txt'))).toBe(true);

  fs.rmSync(obstacle);
  project.mark('go');
  await project.run();
  expect(project.git('show', 'kept/plan:starts.txt')).toBe('x\nx');
  expect([machine.steps(), project.worktreeCount()]).toEqual([[], 1]);
});
