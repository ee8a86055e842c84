import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { addJob } from '../support/jobs.js';
import { sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { freshReceivers } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const receiver = freshReceivers();
let ops;

beforeEach(async () => {
  ops = await receiver();
  machine.configure({ topics: { ops: ops.topic } });
});

test('a command gets what it declares and the recorded PATH, and its text stays out of history', async () => {
  fs.writeFileSync(path.join(machine.home, '.env'), 'WANTED=planted-wanted\nOTHER=no\n');
  const project = new Project(machine, ['Sow']);
  Object.assign(project.env, { SHELL_KEY: 'no', PATH: `/recorded:${machine.env.PATH}` });
  const run = 'echo "$KEY $PORT [$OTHER$SHELL_KEY] ${PATH%%:*} $(nice) $(basename "$PWD")"';
  await addJob(
    machine,
    'env',
    { run, priority: 'low', enabled: false, env: { KEY: '${WANTED}', PORT: 80 } },
    project,
  );
  await project.fire();
  const [{ output }] = await project.json(['job', 'logs', 'env']);
  expect(output).toMatch(/^planted-wanted 80 \[\] \/recorded 1\d the cook's garden\n$/);
  expect(
    machine
      .filesWith('planted-wanted')
      .map((file) => path.basename(file))
      .sort(),
  ).toEqual(['.env', 'output.log']);
});

test('a gate that says no is a quiet skip, and one that is broken is a failure', async () => {
  const gate =
    'mark gates; case $(count gates | tr -d " ") in 1) exit 1 ;; 2) no-such-command ;; *) await never ;; esac';
  const project = await addJob(machine, 'gated', {
    gate,
    run: 'mark ran',
    timeout: '500ms',
    topic: 'ops',
  });
  expect([await project.fire(0), await project.fire(1), await project.fire(1)]).toMatchObject([
    { outcome: 'skipped' },
    { outcome: 'failed', reason: expect.stringContaining('127') },
    { outcome: 'failed', reason: expect.stringContaining('time limit') },
  ]);
  await ops.received();
  expect([project.marks('ran'), ops.texts()]).toEqual([
    [],
    [expect.stringContaining('gated has failed. Its gate is broken')],
  ]);
});

test('a job that keeps failing is told of once, with the end of its output, and so is its recovery', async () => {
  const project = await addJob(machine, 'backup', {
    run: 'mark runs; seq 100; [ $(count runs) -gt 3 ]',
    topic: 'ops',
  });
  for (const code of [1, 1, 1]) await project.fire(code);
  expect((await machine.json(['digest'])).failedJobs).toContainEqual({
    name: 'backup',
    failuresInARow: 3,
  });
  await project.fire(0);
  await ops.received(2);
  expect(ops.texts()).toEqual([
    expect.stringMatching(/exited with 1\.\n\n86\n[^]*\n100\n\nSee/),
    'The job backup has recovered, after 3 failures.',
  ]);
});

test('a firing outlives its worker, overlaps no other, and is told of when it overruns', async () => {
  const project = await addJob(machine, 'slow', {
    run: 'mark started; await go',
    expectedDurationMinutes: 0.005,
    topic: 'ops',
  });
  const first = project.fire();
  await project.marked('started');
  await machine.signal(['worker']);
  expect(await project.fire()).toMatchObject({
    outcome: 'skipped',
    reason: expect.stringContaining('still running'),
  });
  await ops.received();
  project.mark('go');
  expect(await first).toMatchObject({ outcome: 'succeeded' });
  expect([project.marks('started').length, ops.texts()]).toEqual([
    1,
    [expect.stringContaining('past its expected')],
  ]);
});

test('terminating a firing ends its processes, and is a failure', async () => {
  const project = await addJob(machine, 'stuck', {
    run: 'echo $$ > "$SCENE/pid"; mark started; await never',
    topic: 'ops',
  });
  const firing = project.fire(1);
  await project.marked('started');
  await machine.temporal(
    'workflow',
    'terminate',
    '-w',
    (await project.json(['job', 'show', 'stuck'])).last.id,
  );
  await Promise.all([firing, ops.received()]);
  expect(ops.texts()[0]).toContain('Its workflow was terminated');
  expect(() => process.kill(Number(project.marks('pid')[0]), 0)).toThrow();
});

test("a prompt goes to the project's agent, and a plan is run", async () => {
  const project = new Project(machine, ['Sow'])
    .when('1.implement', '[ -e "$SCENE/rain" ] || touch bug')
    .when('1.fix', '[ ! -e "$SCENE/rain" ] || rm bug');
  await (await addJob(machine, 'prompt', { body: 'Weed.' }, project)).fire();
  expect(project.prompt('.')).toBe('Weed.');

  await addJob(machine, 'nightly', { plan: 'plan.md' }, project);
  expect(await project.fire(1)).toMatchObject({ reason: expect.stringContaining('gate-red-code') });
  expect((await project.kept('digest')).stdout).toMatch(
    /Quarantined:\n• plan-\w+, task 1, Sow: gate-red-code[^]*Garden: failed/,
  );
  project.mark('rain');
  await project.fire(0);
  expect([project.landedIds(), (await project.fire(0)).outcome]).toEqual([['1'], 'skipped']);
});

test('a pause outlasts adding the job again', async () => {
  const project = await addJob(machine, 'rested', { run: 'true' });
  await project.json(['job', 'pause', 'rested']);
  expect(await project.json(['job', 'add', 'rested.md'])).toMatchObject({ enabled: false });
});

test('a tool list is refused for an agent that cannot be held to it', async () => {
  await expect(
    addJob(machine, 'listed', { body: 'Weed.', toolAllowlist: ['Read'] }),
  ).rejects.toThrow(/exited 2[^]*toolAllowlist/);
});

test('a crontab is imported paused and runs as cron would, and importing again changes nothing', async () => {
  const input = `\uFEFFA="x \${B}"\r\n@daily echo "$A" $0 "$PWD"; cat%one%two\r\n@reboot true\r\n`;
  const { jobs, skipped } = await machine.json(['job', 'import-crontab'], { input });
  expect([jobs, skipped]).toMatchObject([[{ enabled: false, next: null }], [{ line: 3 }]]);
  expect((await machine.kept(['job', 'run', jobs[0].name])).stdout).toContain(
    `x \${B} /bin/sh ${machine.folder}\none\ntwo\n`,
  );

  await machine.json(['job', 'resume', jobs[0].name]);
  await machine.json(['job', 'import-crontab'], { input });
  const imported = async () =>
    (await machine.json(['job', 'list'])).filter(({ schedule }) => schedule === '@daily');
  expect(await imported()).toMatchObject([
    { enabled: true, inWords: expect.stringContaining('00:00'), last: { outcome: 'succeeded' } },
  ]);
  fs.appendFileSync(jobs[0].file, 'My notes');
  await machine.json(['job', 'import-crontab'], { input });
  expect(fs.readFileSync(jobs[0].file, 'utf8')).toContain('My notes');
  await machine.json(['job', 'remove', jobs[0].name]);
  expect(await imported()).toEqual([]);
});

test('the digest has a Schedule once it is set, and goes to its topic', async () => {
  machine.configure({
    host: 'shed',
    topics: { ops: ops.topic },
    digest: { at: '7:30am', topic: 'ops' },
  });
  await machine.json(['commitment', 'add', 'Prune', '--at', 'in 3 hours']);
  await eventually(async () =>
    (await machine.json(['job', 'list', '--all'])).find(
      ({ schedule, enabled }) => enabled && schedule === '30 7 * * *',
    ),
  );
  await machine.temporal('schedule', 'trigger', '--schedule-id', 'kept-digest@shed');
  await ops.received();
  expect(ops.requests[0].body).toMatchObject({
    kind: 'digest',
    text: expect.stringContaining('Commitments due:\n• “Prune”'),
  });
});

(which.sync('systemd-analyze', { nothrow: true }) ? test : test.skip)(
  'the unit passes systemd-analyze, and its command starts the service',
  async () => {
    const tools = path.join(machine.folder, 'to%ols "$x');
    fs.mkdirSync(tools);
    fs.writeFileSync(
      path.join(tools, 'systemctl'),
      `#!/bin/sh\necho "$*" >> ${machine.folder}/systemctl.log`,
      { mode: 0o755 },
    );
    const env = { PATH: `${tools}:${machine.env.PATH}` };
    const { file } = await machine.json(['service', 'install'], { env });
    const problemsOf = (unit) =>
      execFileSync('sh', ['-c', 'systemd-analyze verify --user "$0" 2>&1', unit], {
        env: { ...machine.env, XDG_RUNTIME_DIR: machine.folder },
        encoding: 'utf8',
      });
    expect(problemsOf(file)).toBe('');
    expect(fs.readFileSync(`${machine.folder}/systemctl.log`, 'utf8')).toContain(
      `--user start ${path.basename(file)}`,
    );
    const [, command] = /^ExecStart=(.*)/m.exec(fs.readFileSync(file, 'utf8'));
    expect(String(execFileSync('sh', ['-c', command], { env: machine.env }))).toContain(
      'is running',
    );

    const warnings = async () =>
      (await machine.json(['commitment', 'add', 'Prune', '--at', 'friday'])).warnings;
    expect(await warnings()).toEqual([]);
    await machine.json(['service', 'uninstall'], { env });
    expect([fs.existsSync(file), (await warnings()).length]).toEqual([false, 1]);

    const member = path.join(machine.folder, 'member');
    fs.mkdirSync(member);
    fs.writeFileSync(path.join(member, 'config.yaml'), 'temporal: {address: "127.0.0.1:1"}');
    const unit = await machine.json(['service', 'install'], { env: { ...env, KEPT_HOME: member } });
    expect(fs.readFileSync(unit.file, 'utf8')).toMatch(/^ExecStart=.* worker$/m);
    expect(problemsOf(unit.file)).toBe('');
  },
);
