// Records the histories that replay.test.js replays: node test/histories/record.js <set>
// A set that a release has shipped with is never recorded again; a new one goes beside it.
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { findTemporal } from '../../dist/embedded/binary.js';
import { Machine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { Project } from '../support/project.js';
import { eventually } from '../support/wait.js';

const set = process.argv[2];
if (!set) throw new Error('Name the set, such as 0.2.');
const folder = new URL(`${set}/`, import.meta.url);
fs.mkdirSync(folder, { recursive: true });

process.env.KEPT_TEMPORAL_CLI = await findTemporal(console.error);
const machine = new Machine();
machine.configure({
  host: 'recorder',
  topics: { dead: { type: 'command', command: 'false' } },
  reminders: { retry: ['10ms'] },
});

async function record(name, workflowId, ...flags) {
  const json = await machine.temporal(
    'workflow',
    'show',
    '--workflow-id',
    workflowId,
    '--output',
    'json',
    ...flags,
  );
  const history = JSON.parse(json, (key, value) =>
    key === 'stackTrace' || key === 'identity' ? undefined : value,
  );
  fs.writeFileSync(
    new URL(`${name}.json.gz`, folder),
    gzipSync(JSON.stringify({ workflowId, history })),
  );
  return history;
}

async function recordWithTasks(name, id, tasks) {
  await record(`run-${name}`, id);
  for (const task of tasks) await record(`${task}-${name}`, `${id}/${task}`);
}

async function everyRung() {
  const project = new Project(machine, [{}, {}, {}, {}, {}], { files: { '.gitignore': 'cache\n' } })
    .when('1.implement', 'await second; echo 1 > bed')
    .when('2.implement', 'mark second; echo 2 > bed')
    .when('1.resolve', 'echo both > bed')
    .when('2.resolve', 'echo both > bed')
    .when('3.implement', 'touch bug')
    .when('3.fix', 'rm bug')
    .when(
      '4.implement',
      'mark tries; case $(count tries | tr -d " ") in 1) exit 1 ;; 2) exit 0 ;; esac',
    )
    .when('final.fix', 'touch mended')
    .when(
      'gate',
      `case "$KEPT_TASK_ID" in
         5) [ -e "$SCENE/outage" ] || { mark outage; echo FAILCLASS=infra; exit 1; } ;;
         final) [ -e mended ] || exit 1 ;;
       esac`,
    );
  const { id } = await project.run();
  await recordWithTasks('succeeded', id, ['task-2', 'task-3', 'task-4', 'task-5', 'final']);
}

async function steered() {
  const project = new Project(machine, [{}, {}, {}, { after: [3] }], {
    settings: { retry: { infra: ['1h'], fixes: 0 } },
  })
    .when('1.implement', 'await never')
    .when('3.implement', 'touch bug')
    .when('gate', '[ "$KEPT_TASK_ID" != 2 ] || { echo FAILCLASS=infra; exit 1; }');
  const { id } = await project.start();
  await eventually(async () => {
    const { tasks } = await project.show();
    return tasks[1].step?.startsWith('waiting to retry') && tasks[2].reason;
  });
  await project.json(['pause', 'plan.md']);
  await project.json(['retry', 'plan.md', '3']);
  await recordWithTasks('open', id, ['task-1', 'task-2']);
  await project.json(['cancel', 'plan.md']);
  await recordWithTasks('cancelled', id, ['task-1']);

  await project.start();
  await machine.temporal('workflow', 'terminate', '--workflow-id', id);
  await record('run-terminated', id);
}

async function failed() {
  const project = new Project(machine, chainOf(3), { files: { bug: '' } }).when(
    '2.implement',
    'exit 1',
  );
  await recordWithTasks('failed', (await project.run(1)).id, ['task-2']);
}

async function reviewedAfterLimit() {
  const finding = '{"severity": "minor", "title": "Weeds"}';
  const project = new Project(machine, [{}, {}], { settings: { review: true, parallel: 1 } })
    .when(
      '1.implement',
      '[ -e "$SCENE/limited" ] || { mark limited; echo "Usage limit reached. Try again in 1s"; exit 1; }',
    )
    .when('review-plan.review', `echo 'VERDICT: {"findings": [${finding}]}'`)
    .when('review-fix.fix', 'touch weeded');
  await recordWithTasks('reviewed', (await project.run(1)).id, [
    'task-1',
    'review-plan',
    'review-defects',
    'review-fix',
  ]);
}

async function long() {
  const { id } = await new Project(machine, chainOf(130)).run();
  const [started] = (await record('run-continued', id)).events;
  await record(
    'run-continuing',
    id,
    '--run-id',
    started.workflowExecutionStartedEventAttributes.firstExecutionRunId,
  );
}

async function committed() {
  const commitment = (...args) => machine.json(['commitment', ...args]);
  const until = (id, field) => eventually(async () => (await commitment('show', id))[field]);
  const { id } = await commitment(
    'add',
    'Prune',
    '--at',
    'in 1 year',
    '--topic',
    'dead',
    '--every',
    '1s',
  );
  await record('commitment-sleeping', id);
  await commitment('reschedule', id, '--at', 'now');
  await until(id, 'checkInReminderFailedAt');
  await until(id, 'nudges');
  await commitment('resend', id);
  await commitment('withdraw', id);
  await record('commitment-withdrawn', id);

  const project = new Project(machine, [{}], { settings: { topic: 'inbox' } }).when(
    '1.implement',
    'echo "KEPT: blocked Why?"',
  );
  const run = await project.json(['run', 'plan.md', '--check-in', 'in 3 seconds'], 1);
  await record('run-announced', run.id);
  const tied = await eventually(async () =>
    (await commitment('list', '--open')).find((found) => found.checkInReminderSentAt),
  );
  await record('commitment-reminded', tied.id);
  await commitment('deliver', tied.id);
  await record('commitment-delivered', tied.id);

  const [sent] = await machine
    .json(['inbox'])
    .then((all) => all.filter(({ kind }) => kind === 'run'));
  await record('message-sent', `run-${sent.id}`);
  await withInput('start', 'message', { host: 'absent', id: 'msg_0', topic: 'inbox' });
  await recordOpen('message');
}

async function fired() {
  const project = new Project(machine, [{}]);
  const jobs = {
    overrun: 'gate: "true"\nrun: sleep 1; exit 1\nexpectedDurationMinutes: 0.005',
    skipped: 'gate: "false"\nrun: "true"',
    planned: 'plan: plan.md',
  };
  for (const [name, keys] of Object.entries(jobs)) {
    project.write({ [`${name}.md`]: `---\nschedule: "@yearly"\n${keys}\n---\n` });
    await project.json(['job', 'add', `${name}.md`]);
    await record(
      `job-${name}`,
      (await project.json(['job', 'run', name], Number(name === 'overrun'))).id,
    );
  }
  await withInput('start', 'job', { host: 'absent', name: 'x' });
  await recordOpen('job');
}

function withInput(verb, type, input) {
  return machine.temporal(
    'workflow',
    verb,
    '-t',
    'kept',
    '--type',
    type,
    '-w',
    type,
    '-i',
    JSON.stringify(input),
  );
}

function recordOpen(type) {
  return eventually(async () => (await record(`${type}-open`, type)).events.length > 4);
}

async function builtIn() {
  for (const type of ['sweep', 'digest', 'scan']) {
    await withInput('execute', type, { host: 'recorder' });
    await record(`${type}-closed`, type);
    await withInput('start', type, { host: 'absent' });
    await recordOpen(type);
  }
}

try {
  for (const scenario of [
    everyRung,
    steered,
    failed,
    reviewedAfterLimit,
    long,
    committed,
    fired,
    builtIn,
  ])
    await scenario();
} finally {
  await machine.dispose();
}
