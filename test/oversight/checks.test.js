import fs from 'node:fs';
import path from 'node:path';
import { addJob } from '../support/jobs.js';
import { sharedMachine } from '../support/machine.js';
import { Project, reportOf, statesOf } from '../support/project.js';
import { freshReceivers } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const receiver = freshReceivers();
const KEY = `ghp_${'aB3'.repeat(12)}`;
let api, ops;

// No agent CLI that this machine happens to have is probed.
const tools = path.join(machine.folder, 'tools');
fs.mkdirSync(tools);
fs.symlinkSync(process.execPath, path.join(tools, 'node'));
machine.env.PATH = `${tools}:/usr/bin:/bin`;
for (const [name, body] of Object.entries({
  claude: 'echo 2.1.0',
  codex: 'exit 1',
  gemini: 'exit 1',
  opencode: 'exit 1',
}))
  fs.writeFileSync(path.join(tools, name), `#!/bin/sh\n${body}`, { mode: 0o755 });

beforeEach(async () => {
  ops = await receiver();
  machine.configure({
    host: 'shed',
    topics: { ops: ops.topic, dead: { type: 'webhook', url: 'http://127.0.0.1:1' } },
  });
  api = await machine.api();
});

const point = async (name) =>
  (await api('GET /decision-quality')).body.points.find((one) => one.name === name);

test('a failure class is graded by what the same tree does next, and a hold by the work that follows', async () => {
  const project = new Project(machine, [{}, { after: [1] }, { after: [2] }], {
    settings: { retry: { infra: ['20ms'], fixes: 0 } },
  })
    .when(
      'gate',
      `mark gate$KEPT_TASK_ID; [ $(count gate$KEPT_TASK_ID) -gt 1 ] || case $KEPT_TASK_ID in 1) echo FAILCLASS=infra; exit 1 ;; esac`,
    )
    .when(
      '2.implement',
      'mark tries; [ $(count tries) -gt 1 ] || { echo "KEPT: blocked Shall I continue?"; exit 0; }',
    )
    .when('3.implement', 'echo "Which bed do you mean?"; exit 0');
  expect(statesOf(await project.run(1))).toEqual(['landed', 'landed', 'needs-answer']);
  expect([await point('failure-class'), await point('stop-gate')]).toMatchObject([
    { decisions: 1, right: 1 },
    { decisions: 2, right: 1 },
  ]);

  const flaky = new Project(machine, [{}], { settings: { retry: { fixes: 1 } } });
  await flaky
    .when('gate', '[ "$KEPT_TASK_ID" != 1 -o -e "$SCENE/red" ] || { mark red; exit 1; }')
    .run();
  expect(await point('failure-class')).toMatchObject({ decisions: 2, right: 1, wrong: 1 });
});

test('a credential is held with no override, and an advisory is acknowledged for one text and one rule', async () => {
  const send = async (text, ...rules) => {
    const { status, body } = await api('POST /topics/ops/messages', {
      text,
      acknowledge: rules.map((rule) => ({ rule, reason: 'They asked' })),
    });
    return body.rules ?? status;
  };
  const token = fs.readFileSync(path.join(machine.home, 'token'), 'utf8');
  const text = 'See /home/me/a.log on http://localhost:3000';
  expect([
    await send(KEY),
    await send(token, 'internal-id'),
    await send(KEY, 'credential'),
  ]).toEqual([['credential'], ['credential'], 400]);
  expect(await send(text)).toEqual(['internal-path', 'internal-address']);
  expect(await send(text, 'internal-path')).toEqual(['internal-address']);
  expect(await send(`${text}!`, 'internal-path', 'internal-address')).toHaveLength(2);
  expect(ops.requests).toEqual([]);
  await machine.json([
    'topic',
    'send',
    'ops',
    '--ack',
    'internal-path=asked',
    '--ack',
    'internal-address=asked',
    text,
  ]);
  expect([ops.texts(), machine.filesWith(KEY)]).toEqual([[text], []]);
});

test('credentials are masked in reminders, alerts and reports', async () => {
  await api('POST /commitments', {
    text: `Revoke ${KEY} in /home/me/a`,
    checkInAt: 'now',
    topic: 'ops',
  });
  await (
    await addJob(machine, 'leaky', {
      run: `echo "${KEY} $API_TOKEN"; exit 1`,
      env: { API_TOKEN: 'planted-value' },
      topic: 'ops',
    })
  ).fire(1);
  const project = new Project(machine, [{}], { settings: { retry: { fixes: 0 } } }).when(
    'gate',
    `[ ! -e 1.txt ] || { echo "Error: ${KEY} $DB_SECRET"; exit 1; }`,
  );
  project.env.DB_SECRET = 'planted-value';
  const run = await project.run(1);
  await ops.received(2);
  for (const text of [...ops.texts(), reportOf(run), JSON.stringify(run)])
    expect([text.includes('[masked]'), /planted|aB3/.test(text)]).toEqual([true, false]);
});

test('capabilities are unknown until a scan or the doctor probes, and each problem has a remedy', async () => {
  const agents = ({ capabilities }) =>
    capabilities.slice(0, 2).map(({ host, name, status }) => `${host} ${name} ${status}`);
  expect(agents(await machine.json(['capabilities']))).toEqual([
    'shed claude unknown',
    'shed codex unknown',
  ]);
  await machine.temporal('schedule', 'trigger', '--schedule-id', 'kept-scan@shed');
  await eventually(
    async () => (await api('GET /capability-registry')).body.scanState === 'observed',
  );
  expect(agents(await machine.json(['capabilities']))).toEqual([
    'shed claude available',
    'shed codex broken',
  ]);

  fs.writeFileSync(path.join(tools, 'codex'), '#!/bin/sh\necho 0.1.0');
  const { checks, ...registry } = await machine.json(['doctor']);
  expect(agents(registry)).toEqual(['shed claude available', 'shed codex available']);
  const problems = checks.filter(({ state }) => state !== 'ok');
  expect(problems.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['start at login', 'gemini', 'topic dead']),
  );
  expect([problems.filter(({ remedy }) => !remedy), ops.requests]).toEqual([[], []]);

  machine.configure({ timezone: 'Mars' });
  expect((await machine.json(['doctor'], { code: 1 })).checks[0]).toMatchObject({
    name: 'settings',
    state: 'error',
  });
});
