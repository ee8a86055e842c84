import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { listProcesses } from '../../dist/processes/table.js';
import { freshMachines, ROOT } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { Project, reportOf } from '../support/project.js';
import { eventually } from '../support/wait.js';

const newMachine = freshMachines();

/** A second copy of kept, as an upgrade would install it. */
function otherBuild(machine, name) {
  const root = path.join(machine.folder, name);
  for (const folder of ['bin', 'dist', 'package.json'])
    fs.cpSync(path.join(ROOT, folder), path.join(root, folder), { recursive: true });
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(root, 'node_modules'));
  fs.writeFileSync(path.join(root, 'dist/build.json'), JSON.stringify({ build: name }));
  machine.launcher = path.join(root, 'bin/kept.js');
  return root;
}

test('racing commands start one service, private and without their secrets, and down ends all of it', async () => {
  const machine = newMachine();
  const statuses = await Promise.all(
    [1, 2, 3].map(() => machine.json(['up'], { env: { GARDEN_KEY: 'planted' } })),
  );
  const [{ pids, address, running, ui }] = statuses;
  expect(statuses.map((status) => status.pids)).toEqual([pids, pids, pids]);
  expect([running, ui, address]).toEqual([true, null, expect.stringMatching(/^127\.0\.0\.1:\d+$/)]);

  const processes = () => listProcesses().filter((row) => Object.values(pids).includes(row.pid));
  expect(processes().map((row) => row.hasInEnvironment('GARDEN_KEY'))).toEqual([
    false,
    false,
    false,
  ]);
  const modeOf = (file) => fs.statSync(path.join(machine.home, file)).mode & 0o777;
  expect([modeOf('.'), modeOf('temporal/temporal.db')]).toEqual([0o700, 0o600]);
  expect(
    await machine.temporal('operator', 'namespace', 'describe', '--namespace', 'default'),
  ).toContain('2160h');
  await eventually(async () => (await machine.temporal('schedule', 'list')).includes('kept-sweep'));

  expect((await machine.json(['down'])).running).toBe(false);
  expect(processes()).toEqual([]);
});

test('the service keeps its port, unless another program has taken it', async () => {
  const machine = newMachine();
  const restart = async () =>
    (await machine.json(['down'])) && (await machine.json(['up'])).address;
  const address = await restart();
  expect(await restart()).toBe(address);

  await machine.json(['down']);
  const squatter = net.createServer().listen(Number(address.split(':')[1]), '127.0.0.1');
  try {
    expect(await restart()).not.toBe(address);
  } finally {
    squatter.close();
  }
});

test('the Web UI is served only while kept ui asks for it', async () => {
  const machine = newMachine();
  await machine.json(['up']);
  const asking = machine.kept(['ui']);
  const url = await eventually(async () => (await machine.json(['status'])).ui);
  const isServed = () =>
    fetch(url).then(
      (response) => response.ok,
      () => false,
    );
  await eventually(isServed);

  asking.child.kill('SIGKILL');
  await eventually(async () => !(await isServed()));
  expect((await machine.json(['up'])).ui).toBeNull();
});

test('a server that cannot start is reported with its own words', async () => {
  const machine = newMachine();
  const broken = path.join(machine.folder, 'temporal');
  fs.writeFileSync(broken, '#!/bin/sh\necho "no such table"; exit 1\n', { mode: 0o755 });
  const result = await machine.kept(['up'], { env: { KEPT_TEMPORAL_CLI: broken } });
  expect(result).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/server keeps stopping[^]*no such table/),
  });
  expect((await machine.json(['status'])).attention.join()).toContain('gave up');
});

test('the database is backed up before another server binary opens it', async () => {
  const machine = newMachine();
  const backups = path.join(machine.home, 'temporal/backups');
  await machine.json(['up']);
  await machine.json(['down']);
  expect(fs.existsSync(backups)).toBe(false);

  const other = path.join(machine.folder, 'temporal');
  fs.writeFileSync(
    other,
    `#!/bin/sh\nls '${backups}'/* > '${other}.saw'\nexec '${machine.env.KEPT_TEMPORAL_CLI}' "$@"\n`,
    { mode: 0o755 },
  );
  await machine.json(['up'], { env: { KEPT_TEMPORAL_CLI: other } });
  expect(fs.readFileSync(`${other}.saw`, 'utf8')).toContain('temporal.db');
});

test('a home that a newer kept has written is refused', async () => {
  const machine = newMachine();
  fs.mkdirSync(machine.home);
  fs.writeFileSync(path.join(machine.home, 'home.json'), '{"format": 99}');
  expect(await machine.kept(['up'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('newer kept'),
  });
});

test('after an upgrade the next command replaces the worker, and an open run goes on', async () => {
  const machine = newMachine();
  const project = new Project(machine, chainOf(2)).when('1.implement', 'mark begun; await go');
  const following = project.run();
  await project.marked('begun');
  const before = await machine.json(['status']);

  otherBuild(machine, 'next');
  await project.show();
  const after = await machine.json(['status']);
  project.mark('go');

  expect(after.build).toBe('next');
  expect(after.pids.worker).not.toBe(before.pids.worker);
  expect(reportOf(await following)).toContain(before.build);
  expect(project.turns()).toEqual(['1.implement', '2.implement']);
  expect((await machine.json(['status'])).build).toBe('next');
});

test('a workflow that the new build cannot replay shows in status, and can be terminated to a true report', async () => {
  const machine = newMachine();
  const project = new Project(machine, chainOf(2)).when(
    '2.implement',
    'touch half.txt; mark begun; await go',
  );
  const { id } = await project.start();
  await project.marked('begun');

  const root = otherBuild(machine, 'incompatible');
  const workflowsPath = path.join(root, 'changed.js');
  fs.writeFileSync(
    workflowsPath,
    `import { sleep } from '@temporalio/workflow';
    export { sweep, planTask } from './dist/workflows/index.js';
    export const planRun = () => sleep(1000);`,
  );
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  fs.writeFileSync(path.join(root, 'dist/workflow-bundle.js'), code);
  const { address } = await machine.json(['up']);
  const connection = await Connection.connect({ address });
  const handle = new Client({ connection }).workflow.getHandle(id);
  try {
    await handle.signal('resume');
    await eventually(async () =>
      (await machine.json(['status'])).attention
        .join()
        .includes(`cannot replay the workflow ${id}`),
    );
    await handle.terminate();
  } finally {
    await connection.close();
  }

  const run = await project.show();
  expect([run.state, run.tasks[0].state]).toEqual(['terminated', 'landed']);
  expect(project.filesOn(run.tasks[1].work)).toContain('half.txt');
});

test('a workflow that never yields fails its task, and the same worker goes on', async () => {
  const machine = newMachine();
  const bundle = path.join(otherBuild(machine, 'spinning'), 'dist/workflow-bundle.js');
  const spin = '$& if (host === "nowhere") { await null; for (;;); }';
  const code = fs.readFileSync(bundle, 'utf8');
  fs.writeFileSync(bundle, code.replace('function sweep({ host }) {', spin));
  const { pids } = await machine.json(['up']);

  const start = 'workflow start -t kept --type sweep -w spin -i {"host":"nowhere"}';
  await machine.temporal(...start.split(' '));
  await eventually(async () =>
    (await machine.temporal('workflow', 'show', '-w', 'spin', '-o', 'json')).includes('deadlock'),
  );
  await machine.temporal('workflow', 'terminate', '-w', 'spin');

  expect(await new Project(machine, ['Sow']).run()).toMatchObject({ state: 'succeeded' });
  expect(machine.pids(['worker'])).toEqual([pids.worker]);
});

test('the launcher says so if its bundle is missing', async () => {
  const machine = newMachine();
  fs.rmSync(path.join(otherBuild(machine, 'partial'), 'dist/workflow-bundle.js'));
  expect(await machine.kept(['status'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/not built.*workflow-bundle/),
  });
});

test('a new host name waits for open runs, which keep the machine awake', async () => {
  const machine = newMachine();
  const project = new Project(machine, [{}]).when('1.implement', 'mark begun; await go');
  for (const inhibitor of ['systemd-inhibit', 'caffeinate']) {
    const script = `#!/bin/sh\necho x >> '${project.scene}/awake'; cat; echo x >> '${project.scene}/asleep'\n`;
    fs.writeFileSync(path.join(project.scene, inhibitor), script, { mode: 0o755 });
  }
  machine.env.PATH = `${project.scene}${path.delimiter}${machine.env.PATH}`;
  await project.start();
  await project.marked('awake');

  fs.writeFileSync(path.join(machine.home, 'config.yaml'), 'host: shed\n');
  await project.show();
  expect(project.marks('asleep')).toEqual([]);
  project.mark('go');
  await project.json(['watch', 'plan.md']);
  await project.marked('asleep');

  await project.run();
  await eventually(async () => (await machine.json(['runs'])).some((run) => run.host === 'shed'));
});
