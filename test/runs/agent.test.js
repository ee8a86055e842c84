import { sharedMachine } from '../support/machine.js';
import { Project, reportOf, statesOf } from '../support/project.js';

const machine = sharedMachine();

test('an agent that changes nothing is prompted twice more', async () => {
  const project = new Project(machine, [{}]).when('1.implement', 'echo "Nothing to see."; exit 0');
  const run = await project.run(1);
  expect(statesOf(run)).toEqual(['no-change']);
  expect(project.turns()).toHaveLength(3);
  expect(project.prompt('1.implement')).toContain('stopped before the task was done');
  expect(reportOf(run)).toContain('Nothing to see.');
});

test('an explicit no-change lands only if the task lists nothing to change and its gates are green', async () => {
  const project = new Project(machine, [{}, { files: ['bed.txt'] }, { acceptance: 'false' }]);
  for (const id of [1, 2, 3])
    project.when(`${id}.implement`, 'echo "KEPT: no-change it is there already"; exit 0');
  expect(statesOf(await project.run(1))).toEqual(['landed', 'no-change', 'no-change']);
  expect(project.landedIds()).toEqual(['1']);
});

test('a fixer that undoes the whole task does not get it landed', async () => {
  const project = new Project(machine, [{}])
    .when('1.implement', 'touch bug')
    .when('1.fix', 'rm bug 1.txt');
  await project.run(1);
  expect(project.landedIds()).toEqual([]);
});

test('an agent that crashes carries on from its own work, three tries in all', async () => {
  const project = new Project(machine, [{}]).when('1.implement', 'echo try >> tries.txt; exit 9');
  const run = await project.run(1);
  expect(run.tasks[0]).toMatchObject({
    reason: 'agent-failed',
    detail: 'The agent (implement) exited with 9.',
  });
  expect(project.git('show', `${run.tasks[0].work}:tries.txt`)).toBe('try\ntry\ntry');
});

test.each([
  ['idle', 'sleep 600', 'without output'],
  ['agent', 'while :; do echo busy; sleep 0.05; done', 'time limit'],
])(
  'an agent that passes its %s deadline is ended with all that it started',
  async (key, script, words) => {
    const project = new Project(machine, [{}], { settings: { timeouts: { [key]: '500ms' } } });
    project.when(
      '1.implement',
      `node -e "child_process.spawn('sleep', ['600'], {detached: true, stdio: 'ignore'}).unref()"; ${script}`,
    );
    const run = await project.run(1);
    expect(run.tasks[0]).toMatchObject({
      reason: 'agent-failed',
      detail: expect.stringContaining(words),
    });
    expect(machine.steps()).toEqual([]);
  },
);

test('what an agent leaves running is ended before its gates run', async () => {
  const project = new Project(machine, [{}])
    .when('1.implement', `(trap '' TERM; exec sleep 600) & mark server $!`)
    .when(
      'gate',
      `[ "$KEPT_TASK_ID" != 1 ] || mark state "$(ps -o state= -p $(cat "$SCENE/server") | grep -v Z || echo gone)"`,
    );
  await project.run();
  expect(project.marks('state')).toEqual(['gone']);
});

test('a question quarantines its task, and a note reaches the agent with its earlier work', async () => {
  const project = new Project(machine, [{}, {}]).when(
    '1.implement',
    'grep -q cherry "$SCENE/1.implement.prompt" || { touch begun.txt; echo "KEPT: blocked Which variety?"; exit 0; }',
  );
  const run = await project.run(1);
  expect(run.tasks[0]).toMatchObject({ reason: 'needs-answer', detail: 'Which variety?' });

  await project.json(['retry', 'plan.md', '1', '--note', 'The cherry one.']);
  await project.json(['watch', 'plan.md']);
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', 'begun.txt']);
});

test("agents get their caller's environment, which no history holds and no file keeps", async () => {
  const project = new Project(machine, [{}]).when(
    '1.implement',
    'mark seen "$GARDEN_KEY $KEPT_RUN_ID"',
  );
  project.env.GARDEN_KEY = 'planted-secret';
  const run = await project.run();
  expect(project.marks('seen')).toEqual([`planted-secret ${run.id}`]);

  for (const id of [run.id, `${run.id}/task-1`]) {
    const history = await machine.temporal('workflow', 'show', '--workflow-id', id, '--detailed');
    expect(history).toContain('landed');
    if (id === run.id) expect(history).toContain('ActivityTaskCompleted');
    expect(history).not.toMatch(/planted-secret|agent\.sh|main-gate\.sh|Grow tomatoes/);
  }
  expect(machine.filesWith('planted-secret')).toEqual([]);
});
