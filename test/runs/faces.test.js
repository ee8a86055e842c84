import fs from 'node:fs';
import path from 'node:path';
import { Kept } from '../../dist/client/index.js';
import { freshMachines, sharedMachine } from '../support/machine.js';
import { planOf } from '../support/plans.js';
import { BUG, Project, statesOf } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const newMachine = freshMachines();

function start(project, { plan = 'plan.md', id = path.basename(project.scene) } = {}) {
  const input = JSON.stringify({ plan: path.join(project.root, plan) });
  const flags = ['--task-queue', 'kept', '--type', 'planRun', '--workflow-id', id];
  return machine.temporal('workflow', 'start', ...flags, '--input', input);
}

/** `workflow execute` follows the live history, and can give up before its end. */
async function execute(project, options = {}) {
  await start(project, options);
  return machine.temporal('workflow', 'result', '-w', options.id ?? path.basename(project.scene));
}
const failureWith = (words) => ({ stdout: expect.stringContaining(words) });

describe("from Temporal's CLI", () => {
  test('a run needs a trusted repository and a tracked plan', async () => {
    const project = new Project(machine, [{}]);
    await expect(execute(project)).rejects.toMatchObject(failureWith('kept trust'));
    await project.json(['trust']);
    project.write({ 'loose.md': planOf([{}]) });
    await expect(execute(project, { plan: 'loose.md' })).rejects.toMatchObject(
      failureWith('not tracked'),
    );
    expect(project.turns()).toEqual([]);

    expect(await execute(project)).toContain('1 of 1 task landed');
    expect(statesOf(await project.show())).toEqual(['landed']);
  });

  test('a run gets $KEPT_HOME/.env, and nothing from the shell that trusted or started the service', async () => {
    const project = new Project(machine, [{}]).when(
      '1.implement',
      'mark seen "[$FROM_FILE] [$FROM_SHELL] [$TEST_MACHINE]"',
    );
    project.env.FROM_SHELL = 'leaked';
    await project.json(['trust']);
    fs.writeFileSync(path.join(machine.home, '.env'), 'FROM_FILE="hello there"\r\n');
    await execute(project);
    expect(project.marks('seen')).toEqual(['[hello there] [] []']);
  });

  test('a plan has one open run whatever the workflow id, and kept run attaches to it', async () => {
    const project = new Project(machine, [{}]).when('1.implement', 'mark begun; await go');
    await project.json(['trust']);
    await start(project, { id: 'nightly' });
    await project.marked('begun');
    await expect(execute(project, { id: 'rival' })).rejects.toMatchObject(
      failureWith('already has an open run, nightly'),
    );
    expect((await project.start()).id).toBe('nightly');

    const details = await machine.temporal('workflow', 'metadata', '--workflow-id', 'nightly');
    expect(details).toMatch(/Task 1: Step 1\. \*\*running\*\*: agent \(implement\)/);
    project.mark('go');
    await project.json(['watch', 'nightly']);
    expect(project.turns()).toEqual(['1.implement']);
  });

  test('a failed run is a failed workflow that says why', async () => {
    const project = new Project(machine, [{}]).when('1.implement', 'exit 0');
    await project.json(['trust']);
    await expect(execute(project)).rejects.toMatchObject(failureWith('Task 1: no-change'));
  });
});

test('piped progress is plain lines, and logs, runs and show tell of the run afterwards', async () => {
  const project = new Project(machine, ['Dig'])
    .when('1.implement', 'touch bug; echo "digging"')
    .when('1.fix', 'echo "still digging"');
  const { code, stdout, stderr } = await project.kept('run', 'plan.md');

  expect(code).toBe(1);
  expect(stderr).toMatch(/Task 1, Dig: quarantined \(gate-red-code\)/);
  expect(stdout).toMatch(new RegExp(`${BUG}[^]*kept run plan.md[^]*failed: 0 of 1 task landed`));
  expect((await project.kept('logs', 'plan.md', '1')).stdout).toMatch(
    new RegExp(`agent \\(implement\\).*\ndigging\n.*gate.*\n${BUG}`),
  );
  const { id } = await project.show();
  const listed = await eventually(async () =>
    (await project.json(['runs'])).find((run) => run.id === id && run.endedAt),
  );
  expect(listed).toMatchObject({
    state: 'failed',
    plan: 'plan.md',
    repository: project.root,
    branch: 'kept/plan',
  });
});

test('logs --follow prints until the run ends', async () => {
  const project = new Project(machine, [{}]).when('1.implement', 'echo early; await go; echo late');
  await project.start();
  const following = project.kept('logs', 'plan.md', '--follow');
  await new Promise((resolve) => following.child.stdout.once('readable', resolve));
  project.mark('go');
  expect((await following).stdout).toMatch(/early[^]*late[^]*final, gate/);
});

test('the client follows a run at any interval, and gives up on one whose folder is gone', async () => {
  const own = newMachine();
  const project = new Project(own, [{}]).when('1.implement', 'await never');
  const kept = new Kept({ home: own.home, env: own.env });
  try {
    const run = await kept.start(path.join(project.root, 'plan.md'));
    let looks = 0;
    const onProgress = () =>
      ++looks === 3 && fs.renameSync(path.join(own.home, 'runs'), path.join(own.home, 'moved'));
    await expect(run.follow({ intervalMs: 100 / 3, onProgress })).rejects.toThrow(
      "The run's folder is gone",
    );
  } finally {
    await kept.close();
  }
});

test('a plan with no gate runs with --no-gates, and its tasks are unverified', async () => {
  const project = new Project(machine, [{}], { settings: { gates: [] } });
  expect((await project.json(['run', 'plan.md', '--no-gates'])).tasks[0]).toMatchObject({
    state: 'landed',
    unverified: true,
  });
});

test('the demo shows a retry and a fix, says that its agent is scripted, and leaves nothing running', async () => {
  const { code, stdout, stderr } = await machine.kept(['demo', '--json'], {
    env: { TMPDIR: machine.folder },
  });
  const run = JSON.parse(stdout);
  expect([code, run.state]).toEqual([0, 'succeeded']);
  expect(run.tasks.flatMap((task) => Object.keys(task.rungs))).toEqual(
    expect.arrayContaining(['fix', 'infra-retry']),
  );
  expect(stderr).toContain('scripted');
  const status = await machine.json(['status'], {
    env: { KEPT_HOME: path.join(run.repository, '../home') },
  });
  expect(status.pids).toEqual({ supervisor: null, server: null, worker: null });
});
