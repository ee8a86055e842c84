// Every loop that acts by itself, under failure that never ends and a service that keeps being killed.
import fs from 'node:fs';
import path from 'node:path';
import { restartDelay } from '../../dist/embedded/restarts.js';
import { afterFiring, HEALTHY } from '../../dist/jobs/alerts.js';
import { runDetached } from '../../dist/processes/detached.js';
import { afterAttempt } from '../../dist/protocol/delivery.js';
import { addJob } from '../support/jobs.js';
import { freshMachines } from '../support/machine.js';
import { Project, statesOf } from '../support/project.js';
import { freshReceivers } from '../support/receiver.js';
import { climb } from '../support/rungs.js';
import { eventually } from '../support/wait.js';

const machines = freshMachines();
const receiver = freshReceivers();

/** How many turns a loop takes before `next` gives nothing. One without a cap is cut off. */
function turnsOf(state, next) {
  let turns = 0;
  while (turns < 2000 && (state = next(state, turns))) turns++;
  return turns;
}

test('every loop settles', async () => {
  const [machine, dead, ops] = [machines(), await receiver(), await receiver()];
  dead.answer = () => [500];
  machine.configure({
    topics: { dead: dead.topic, ops: ops.topic },
    reminders: { retry: ['300ms'] },
  });
  const count = (kind) => dead.requests.filter(({ body }) => body.kind === kind).length;

  // Rungs, and the run's own notices, of which each is a message with attempts of its own.
  const asking = Array.from({ length: 8 }, (_, index) => `${index + 5}.implement`);
  const project = new Project(machine, Array(12).fill({}), { settings: { topic: 'dead' } })
    .when('1.implement', 'touch bug')
    .when('2.implement', 'exit 1')
    .when('3.implement', 'exit 0')
    .when('gate', '[ "$KEPT_TASK_ID" != 4 ] || { mark outages; echo FAILCLASS=infra; exit 1; }');
  for (const turn of asking) project.when(turn, 'echo "KEPT: blocked Which bed?"; exit 0');
  const { id } = await machine.json([
    'commitment',
    'add',
    'Prune',
    '--at',
    'now',
    '--every',
    '200ms',
    '--topic',
    'dead',
  ]);
  await project.start();
  for (const [parts, turns] of [
    [['worker'], 3],
    [['server'], 8],
    [['supervisor', 'worker', 'server'], 12],
  ]) {
    await project.marked('turns', turns);
    await machine.signal(parts);
    await machine.json(['up']);
  }

  // Job alerts: a job that keeps failing, and then one that fails and recovers by turns.
  const job = await addJob(machine, 'flaky', {
    run: 'mark runs; [ $(count runs) -gt 2 -a $(($(count runs) % 2)) = 1 ]',
    topic: 'ops',
  });
  for (const code of [1, 1, 0, 1, 0, 1, 0, 1, 0]) await job.fire(code);

  // Holds. Each is a new process.
  const input = JSON.stringify({
    session_id: 'a',
    last_assistant_message: 'I will report by Friday.',
  });
  const holds = [];
  for (let stops = 0; stops < 4; stops++)
    holds.push((await machine.kept(['hook', 'stop'], { input })).stdout !== '');

  const api = await machine.api();
  const show = async () => (await api(`GET /commitments/${id}`)).body;
  const openOnes = async () =>
    JSON.parse(
      await machine.temporal('workflow', 'list', '-o', 'json', '-q', "ExecutionStatus = 'Running'"),
    );
  await eventually(
    async () => (await show()).checkInReminderFailedAt && (await show()).nudges >= 10,
    30_000,
  );
  await eventually(async () => (await project.show()).endedAt, 30_000);
  await eventually(
    async () =>
      fs.readdirSync(path.join(machine.home, 'messages/outbox')).length >= 17 &&
      (await openOnes()).length === 1,
    30_000,
  );

  const run = await project.show();
  const turns = (name) => project.turns().filter((turn) => turn === name).length;
  expect({
    states: statesOf(run).slice(0, 4),
    rungs: [
      turns('1.fix'),
      turns('2.implement'),
      turns('3.implement'),
      run.tasks[3].rungs['infra-retry'],
    ],
    commitment: await show(),
    timers: JSON.parse(await machine.temporal('workflow', 'show', '-w', id, '-o', 'json'))
      .events.filter(({ eventType }) => /TIMER/.test(eventType))
      .at(-1).eventType,
    notices: (await machine.json(['inbox'])).filter(({ text }) =>
      text.startsWith('This did not reach'),
    ).length,
    alerts: ops
      .texts()
      .map((text) => /failed|recovered/.exec(text)[0][0])
      .sort()
      .join(''),
    holds,
  }).toMatchObject({
    states: ['gate-red-code', 'agent-failed', 'no-change', 'gate-red-env'],
    rungs: [2, 3, 3, 2],
    commitment: { checkInReminderAttempts: 5, nudges: 10 },
    timers: 'EVENT_TYPE_TIMER_FIRED',
    notices: 11,
    alerts: 'fffrrr',
    holds: [true, true, false, false],
  });
  expect([count('reminder') <= 5, count('nudge') <= 10, count('run') <= 55]).toEqual([
    true,
    true,
    true,
  ]);

  // A server that never starts is given up on.
  await machine.json(['down']);
  const broken = project.script('temporal', 'mark starts; exit 1').slice(3);
  fs.writeFileSync(broken, `#!/bin/sh\n${fs.readFileSync(broken)}`);
  fs.chmodSync(broken, 0o755);
  const up = machine.kept(['up'], { env: { KEPT_TEMPORAL_CLI: broken } });
  await eventually(() => up.child.exitCode !== null || project.marks('starts').length > 5);
  expect([up.child.exitCode, project.marks('starts').length]).toEqual([1, 3]);

  // A judge that always fails is left out. Each stop is a new process.
  const judge = project.script('judge', 'mark judged; exit 1');
  machine.configure({ stopGate: { judge: { command: judge } } });
  const [plan, transcript] = ['open.md', 'session.jsonl'].map((name) =>
    path.join(project.scene, name),
  );
  fs.writeFileSync(plan, '- [x] Sow\n- [ ] Water\n');
  fs.writeFileSync(
    transcript,
    JSON.stringify({ type: 'user', message: { content: 'Implement open.md' } }),
  );
  const unclear = JSON.stringify({
    session_id: 'b',
    transcript_path: transcript,
    cwd: project.scene,
    last_assistant_message: 'All tasks are done.',
  });
  for (let stops = 0; stops < 4; stops++) await machine.kept(['hook', 'stop'], { input: unclear });
  expect(project.marks('judged')).toHaveLength(3);

  // A command that kills its own wrapper vanishes at every start.
  let starts = 0;
  const vanishing = {
    folder: path.join(project.scene, 'vanishing'),
    script: () => (++starts <= 20 ? 'kill -9 $PPID' : 'true'),
    cwd: project.scene,
    env: machine.env,
    mark: { name: 'KEPT_TEST_STEP', value: `${project.scene}/` },
    timeoutMs: 30_000,
  };
  const ending = await runDetached(vanishing, new AbortController().signal);
  expect([ending.kind, starts]).toEqual(['vanished', 10]);

  // Every rung, under the setback that leads to it.
  const policy = { infraDelaysMs: [1, 2], fixes: 2, conflicts: 3, hasFallback: true };
  const red = (name) => ({ diagnosis: { class: name }, ranBesideOthers: true });
  for (const [kind, rungs, details] of [
    ['gate-red', { alone: 4, fix: 2, fallback: 1 }, red('code')],
    ['gate-red', { 'infra-retry': 2 }, red('infra')],
    ['setup-failed', { 'infra-retry': 1 }, red('code')],
    ['conflict', { resolve: 3 }],
    ['unresolved', { 'resolve-again': 1 }],
    ['no-change', { nudge: 2 }],
    ['no-verdict', { nudge: 1 }],
    ['agent-crashed', { restart: 2 }],
    ['agent-offline', { reconnect: 2 }],
    ['agent-quota', { 'usage-limit': 100 }],
    ['session-unusable', { 'new-session': 3 }],
  ]) {
    const climbed = {};
    for (const { rung } of climb([{ kind, ...details }], policy).taken)
      climbed[rung] = (climbed[rung] ?? 0) + 1;
    expect([kind, climbed]).toEqual([kind, rungs]);
  }

  // These take hours or days, so the code that decides them runs on a clock of the test's.
  const DAY = 86_400_000;
  const offline = ({ tries }) => {
    const next = afterAttempt(
      { ...tries, attempts: tries.attempts + 1 },
      { kind: 'held' },
      tries.nextAt,
      [1000],
    );
    return next.outcome !== 'gave-up' && next;
  };
  const dailyAlert = ({ health }, day) => {
    const next = afterFiring(health, 'failed', (day + 1) * DAY);
    return next.alert && next;
  };
  expect(turnsOf(1, (lives) => restartDelay(lives, true) !== undefined && lives + 1)).toBe(39);
  expect(turnsOf({ health: HEALTHY }, dailyAlert)).toBe(3);
  expect(turnsOf({ tries: { attempts: 0, nextAt: 0 } }, offline)).toBeLessThan(400);
}, 180_000);
