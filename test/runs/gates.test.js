import fs from 'node:fs';
import { sharedMachine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { BUG, headlineOf, Project, reportOf, statesOf } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const TIMED_OUT = 'echo "local-gate: parse-config timed out"; exit 1';
const forTask = (id, script) => `if [ "$KEPT_TASK_ID" = ${id} ]; then ${script}; fi`;

describe('a broken environment', () => {
  test('is retried until the gate is green, with no fixer', async () => {
    const project = new Project(machine, [{}]).when(
      'gate',
      forTask(1, `mark tries; [ $(count tries) -gt 2 ] || { ${TIMED_OUT}; }`),
    );
    const run = await project.run();
    expect(run.tasks[0].rungs).toEqual({ 'infra-retry': 2 });
    expect(project.turns()).toEqual(['1.implement']);
  });

  test('fails closed: the task is quarantined, its dependants are skipped and the rest land', async () => {
    const project = new Project(machine, [{}, { after: [1] }, { after: [2] }, {}]).when(
      'gate',
      forTask(1, `mark tries; ${TIMED_OUT}`),
    );

    const run = await project.run(1);

    expect(statesOf(run)).toEqual(['gate-red-env', 'skipped', 'skipped', 'landed']);
    expect(run.tasks[0].detail).toBe('gate-not-green-infra:1');
    expect(project.turns().sort()).toEqual(['1.implement', '4.implement']);
    expect(project.filesOn()).toEqual(['4.txt']);
    expect(project.filesOn(run.tasks[0].work)).toContain('1.txt');
    expect(headlineOf(run)).toBe('# Garden: failed');
    for (const part of [
      'parse-config timed out',
      `git show ${run.tasks[0].work}`,
      'kept run plan.md',
    ])
      expect(reportOf(run)).toContain(part);
  });

  test("can be named by the user's own patterns", async () => {
    const project = new Project(machine, [{}], {
      settings: { infraPatterns: ['well (deep) is dry'] },
    });
    project.when('gate', forTask(1, 'echo "The Well (deep) is dry"; exit 1'));
    expect(statesOf(await project.run(1))).toEqual(['gate-red-env']);
  });

  test('includes a set-up that fails, and then no agent starts', async () => {
    const project = new Project(machine, [{}], { settings: { setup: 'echo no luck; exit 3' } });
    const run = await project.run(1);
    expect(run.tasks[0]).toMatchObject({ reason: 'gate-red-env', evidence: { output: 'no luck' } });
    expect(project.turns()).toEqual([]);
  });

  test('includes a missing command, which is tried only once more', async () => {
    const project = new Project(machine, [{ acceptance: 'no-such-tool --check' }]);
    expect((await project.run(1)).tasks[0]).toMatchObject({
      reason: 'gate-red-env',
      rungs: { 'infra-retry': 1 },
    });
  });

  test('is not blamed for a hang that the last green tree does not have', async () => {
    const project = new Project(machine, [{}], { settings: { timeouts: { gate: '1500ms' } } })
      .when('gate', '[ ! -e loop ] || sleep 600')
      .when('1.implement', 'touch loop')
      .when('1.fix', 'rm loop');
    await project.run();
    expect(project.prompt('1.fix')).toContain('time limit of 1.5s');
    expect(machine.steps()).toEqual([]);
  });
});

describe('a gate that is red for the code', () => {
  test('reaches the fixer with the failure, from the middle of a large log', async () => {
    const noise = 'yes "compiling a module" | head -n 1000000';
    const project = new Project(machine, [{}])
      .when(
        'gate',
        `if [ -e bug ]; then ${noise}; echo "${BUG}"; echo "  at ripen (plant.js:7)"; ${noise}; exit 1; fi`,
      )
      .when('1.implement', 'touch bug')
      .when('1.fix', 'rm bug');

    await project.run();

    expect(project.prompt('1.fix')).toContain(`${BUG}\n  at ripen (plant.js:7)`);
    expect(project.prompt('1.fix').length).toBeLessThan(30_000);
    expect(project.filesOn()).toEqual(['1.txt']);
    const sizes = (await project.json(['logs', 'plan.md', '1'])).map(
      ({ log }) => fs.statSync(log).size,
    );
    expect(Math.max(...sizes)).toBeLessThan(11 * 2 ** 20);
  });

  test('lands nothing when the fixer runs out, whatever the agent claims', async () => {
    const project = new Project(machine, [{}]).when(
      '1.implement',
      'touch bug; echo "All tests pass."',
    );
    const run = await project.run(1);
    expect(statesOf(run)).toEqual(['gate-red-code']);
    expect(project.turns()).toEqual(['1.implement', '1.fix', '1.fix']);
    expect(project.landedIds()).toEqual([]);
    expect(reportOf(run)).toContain(BUG);
  });

  test('gets one fresh try by the fallback', async () => {
    const settings = { fallback: { command: 'ls > seen.txt' }, retry: { fixes: 1 } };
    const project = new Project(machine, [{}], { settings }).when('1.implement', 'touch bug');
    expect((await project.run()).tasks[0].rungs).toMatchObject({ fix: 1, fallback: 1 });
    expect(project.filesOn()).toEqual(['seen.txt']);
  });

  test('runs once more alone if it ran beside another', async () => {
    const project = new Project(machine, [{}]).when(
      'gate',
      `[ -n "$KEPT_TASK_ID" ] || { mark baseline; await clashed; }
       ${forTask(1, `[ -e "$SCENE/clashed" ] || { await baseline; mark clashed; echo "${BUG}"; exit 1; }`)}`,
    );
    expect((await project.run()).tasks[0].rungs).toEqual({ alone: 1 });
    expect(project.turns()).toEqual(['1.implement']);
  });

  test('is not made green by an earlier gate that rewrites files', async () => {
    const project = new Project(machine, [{ acceptance: 'grep -q tidy 1.txt' }], {
      settings: { retry: { fixes: 0 } },
    });
    project.when('gate', '[ ! -e 1.txt ] || echo tidy > 1.txt');
    expect(statesOf(await project.run(1))).toEqual(['gate-red-code']);
  });

  test('and the agent after it see nothing of what the step before them left', async () => {
    const look = 'mark seen "$(git status --porcelain)$(ls -d hollow 2>/dev/null)."';
    const project = new Project(machine, chainOf(4), { files: { bed: 'sown\n' } }).when(
      'gate',
      `${look}; echo dug >> bed; touch litter`,
    );
    for (const task of [1, 2, 3, 4])
      project.when(`${task}.implement`, `${look}; mkdir hollow; echo more >> plan.md`);
    await project.run();
    expect(new Set(project.marks('seen'))).toEqual(new Set(['.']));
    expect(project.marks('seen').length).toBeGreaterThanOrEqual(9);
  });
});

describe('changing the judge is a red gate', () => {
  const files = { 'check.sh': '[ ! -e bug ]\n', 'golden/a.txt': 'a', 'test/a.test.js': '' };
  const settings = { gates: ['sh check.sh'], protect: ['golden/**'], retry: { fixes: 1 } };

  test.each([
    ["the gate's script", 'touch bug; echo true > check.sh', 'check.sh holds the script'],
    ['a protected file', 'echo b > golden/a.txt', 'golden/a.txt is protected'],
  ])('%s', async (_, script, complaint) => {
    const project = new Project(machine, [{}], { settings, files }).when('1.implement', script);
    expect(statesOf(await project.run(1))).toEqual(['gate-red-code']);
    expect(project.prompt('1.fix')).toContain(complaint);
  });

  test('a test that the fixer deletes, which the kept work still has', async () => {
    const project = new Project(machine, [{}], { settings, files })
      .when('1.implement', 'touch bug')
      .when('1.fix', 'rm bug test/a.test.js');
    const run = await project.run(1);
    expect(project.filesOn(run.tasks[0].work)).toContain('test/a.test.js');
  });

  test('but not a script that the task names', async () => {
    const project = new Project(machine, [{ files: ['check.sh'] }], { settings, files }).when(
      '1.implement',
      'echo "# more" >> check.sh',
    );
    expect(statesOf(await project.run())).toEqual(['landed']);
  });
});

describe('the baseline and the final check', () => {
  test("the final check's set-up is not begun again when it outlasts the tasks", async () => {
    const setup = 'sh "$SCENE/setup.sh"';
    const project = new Project(machine, [{}], { settings: { setup } });
    project.script('setup', '[ "$KEPT_TASK_ID" != final ] || { mark setups; await landed; }');
    const running = project.run();
    await project.marked('setups');
    await eventually(async () => (await project.show()).tasks[0].state === 'landed');
    project.mark('landed');
    await running;
    expect(project.marks('setups')).toHaveLength(1);
  });

  test('a gate that is red on the base binds from the first time it is green', async () => {
    const project = new Project(machine, chainOf(3), { files: { bug: '' } })
      .when('2.implement', 'rm bug')
      .when('3.implement', 'touch bug');
    const run = await project.run(1);
    expect(statesOf(run)).toEqual(['landed', 'landed', 'gate-red-code']);
    expect(run.tasks.map((task) => task.unverified)).toEqual([true, false, false]);
    expect(reportOf(run)).toContain('landed (unverified)');
  });

  test('a gate that never turns green fails the run, though every task has landed', async () => {
    const project = new Project(machine, [{}], { files: { bug: '' } });
    const run = await project.run(1);
    expect([run.state, run.tasks[0].state, run.finalCheck.reason]).toEqual([
      'failed',
      'landed',
      'gate-red-code',
    ]);
    expect(project.prompt('final.fix')).toContain(BUG);
  });

  test('a fix of the final check has to be green on another fresh checkout', async () => {
    const project = new Project(machine, [{}], { files: { '.gitignore': 'cache\n' } })
      .when('gate', `[ ! -e 1.txt ] || [ -e cache ] || [ -e config ] || { echo "${BUG}"; exit 1; }`)
      .when('1.implement', 'touch cache')
      .when(
        'final.fix',
        'mark fixes; if [ $(count fixes) = 1 ]; then touch cache notes; else rm notes; touch config; fi',
      );
    const run = await project.run();
    expect(run.finalCheck.rungs).toEqual({ fix: 2 });
    expect(project.landedIds()).toEqual(['1', 'final']);
    expect(project.filesOn()).toEqual(['.gitignore', '1.txt', 'config']);
  });
});

test('a gate that is killed starts again on the committed files, not on its own edits', async () => {
  const project = new Project(machine, [{}], { settings: { retry: { fixes: 0 } } });
  project.when(
    'gate',
    forTask(
      1,
      'grep -q tidy 1.txt && exit; [ -e "$SCENE/killed" ] && exit 1; echo tidy > 1.txt; mark killed; kill -9 0',
    ),
  );
  expect(statesOf(await project.run(1))).toEqual(['gate-red-code']);
});

test('a project that gets its lock file from a task is set up from then on', async () => {
  const project = new Project(machine, [{}], { files: { '.gitignore': 'installed\n' } })
    .when(
      '1.implement',
      `echo '{"scripts": {"postinstall": "touch installed"}}' > package.json; echo '{"lockfileVersion": 3, "packages": {}}' > package-lock.json`,
    )
    .when('gate', '[ ! -e package.json ] || [ -e installed ] || exit 1');
  expect((await project.run()).finalCheck.rungs).toEqual({});
});
