import { sharedMachine } from '../support/machine.js';
import { BUG, Project, statesOf } from '../support/project.js';

const machine = sharedMachine();

/** Two tasks that begin on the same commit. The second finishes while the first is being gated, and then both are. */
function racing(tasks, options, first = '', second = '') {
  return new Project(machine, tasks, options)
    .when('1.implement', `await second-began; ${first}`)
    .when('2.implement', `mark second-began; await first-gating; ${second}`);
}

test('candidates are gated side by side, each on top of those ahead, and land in order', async () => {
  const project = racing([{}, {}]).when(
    'gate',
    `case "$KEPT_TASK_ID" in
       1) mark first-gating; await second-saw ;;
       2) mark second-saw "$(echo *.txt) $(git rev-parse HEAD)" ;;
     esac`,
  );
  const run = await project.run();
  expect(project.marks('second-saw')).toEqual([`1.txt 2.txt ${run.tasks[1].commit}`]);
  expect(project.landedIds()).toEqual(['1', '2']);

  const history = await machine.temporal('workflow', 'show', '--workflow-id', run.id, '--detailed');
  expect(history).toContain('runGates');
  expect(history).not.toContain('buildCandidate');
});

test('work that finishes after a candidate has been refused lands without that one', async () => {
  const project = new Project(machine, [{}, {}], { settings: { retry: { fixes: 1 } } })
    .when('1.implement', 'await second-began; touch bug')
    .when('1.fix', 'mark first-fixing; await second-gating')
    .when('2.implement', 'mark second-began; await first-fixing')
    .when('gate', '[ "$KEPT_TASK_ID" != 2 ] || mark second-gating "$(echo *.txt)"');
  expect(statesOf(await project.run(1))).toEqual(['gate-red-code', 'landed']);
  expect(project.marks('second-gating')).toEqual(['2.txt']);
  expect(project.filesOn()).toEqual(['2.txt']);
});

test('a candidate behind a red one is not blamed, but rebuilt without it', async () => {
  const project = racing([{}, {}], { settings: { retry: { fixes: 0 } } }, 'touch bug').when(
    'gate',
    `case "$KEPT_TASK_ID" in
       1) mark first-gating; await second-gating ;;
       2) mark second-gating; [ ! -e bug ] || sleep 600 ;;
     esac`,
  );
  const run = await project.run(1);
  expect(statesOf(run)).toEqual(['gate-red-code', 'landed']);
  expect(run.tasks[1].rungs).toEqual({});
  expect(project.filesOn()).toEqual(['2.txt']);
  expect(machine.steps()).toEqual([]);
});

test('of two tasks that pass alone and fail together, one lands', async () => {
  const project = racing([{}, {}]).when(
    'gate',
    `[ "$KEPT_TASK_ID" != 1 ] || mark first-gating
     if [ -e 1.txt ] && [ -e 2.txt ]; then echo "${BUG}"; exit 1; fi`,
  );
  expect(statesOf(await project.run(1))).toEqual(['landed', 'gate-red-code']);
  expect(project.filesOn()).toEqual(['1.txt']);
});

test('a candidate has to pass the Acceptance of what landed since it branched', async () => {
  const project = racing([{ acceptance: 'test ! -e weeds' }, {}], {}, '', 'touch weeds')
    .when('gate', '[ "$KEPT_TASK_ID" != 1 ] || mark first-gating')
    .when('2.fix', 'rm weeds');
  await project.run();
  expect(project.prompt('2.fix')).toContain('Acceptance of task 1');
  expect(project.filesOn()).toEqual(['1.txt', '2.txt']);
});

describe('a conflict', () => {
  const clash = (first, second) =>
    racing([{}, {}], { files: { bed: 'soil\n' } }, first, second).when(
      'gate',
      '[ "$KEPT_TASK_ID" != 1 ] || mark first-gating',
    );

  test('goes to the agent, on top of landed work, and is gated again', async () => {
    const project = clash('echo peas > bed', 'echo beans > bed').when(
      '2.resolve',
      'mark saw "$(grep -c "^=======" bed)"; echo both > bed',
    );
    await project.run();
    expect(project.marks('saw')).toEqual(['1']);
    expect(project.prompt('2.resolve')).toContain('- bed');
    expect(project.git('show', 'kept/plan:bed')).toBe('both');
    expect(project.git('rev-list', '--count', '--merges', 'kept/plan')).toBe('0');
  });

  test('never lands with its markers, in that run or the next', async () => {
    const project = clash('echo peas > bed', 'echo beans > bed').when('2.resolve', 'git add bed');
    expect(statesOf(await project.run(1))).toEqual(['landed', 'merge-conflict']);
    project.when('2.implement', '');
    expect(statesOf(await project.run(1))).toEqual(['landed', 'merge-conflict']);
    expect(project.git('show', 'kept/plan:bed')).toBe('peas');
  });

  test('that git cannot mark is not settled by an agent that does nothing', async () => {
    const project = clash("printf 'a\\0' > bed", "printf 'b\\0' > bed");
    expect(statesOf(await project.run(1))).toEqual(['landed', 'merge-conflict']);
  });
});

test('a candidate whose gates stopped at one that is excused later still runs its Acceptance', async () => {
  const project = racing([{}, { acceptance: 'test ! -e 2.txt' }], {
    files: { bug: '' },
    settings: { retry: { fixes: 0 } },
  }).when(
    'gate',
    `case "$KEPT_TASK_ID" in
       '') await second-stopped ;;
       1) mark first-gating ;;
       2) [ -e "$SCENE/second-stopped" ] || { mark second-stopped; echo FAILCLASS=infra; exit 1; } ;;
     esac`,
  );
  expect(statesOf(await project.run(1))).toEqual(['landed', 'gate-red-code']);
});
