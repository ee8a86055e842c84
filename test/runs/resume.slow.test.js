import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { chainOf, planOf } from '../support/plans.js';
import { headlineOf, Project, reportOf, statesOf } from '../support/project.js';

const machine = sharedMachine();
const DRY = `[ "$KEPT_TASK_ID" != 2 ] || [ -e "$SCENE/rain" ] || [ -e hose ] || { echo FAILCLASS=infra; exit 1; }`;

/** Task 1 has landed, task 2 is quarantined by its environment, and task 3 is skipped. */
async function stalled() {
  const project = new Project(machine, chainOf(3), { settings: { retry: { infra: [] } } }).when(
    'gate',
    DRY,
  );
  expect(statesOf(await project.run(1))).toEqual(['landed', 'gate-red-env', 'skipped']);
  return project;
}

test('running again does what is left, gating finished work without its agent, and replaces the report', async () => {
  const project = await stalled();
  project.mark('rain');
  const run = await project.run();
  expect(project.turns()).toEqual(['1.implement', '2.implement', '3.implement']);
  expect(headlineOf(run)).toBe('# Garden: succeeded');
  expect(project.git('for-each-ref', 'refs/kept/plan/work', 'refs/kept/plan/finished')).toBe('');
});

test('work that was red, or whose task has changed, goes back to the agent', async () => {
  const project = new Project(machine, [{}, {}], { settings: { retry: { infra: [], fixes: 0 } } })
    .when('gate', DRY)
    .when('1.implement', 'touch bug first-try.txt');
  expect(statesOf(await project.run(1))).toEqual(['gate-red-code', 'gate-red-env']);

  project.when('1.implement', 'rm bug').mark('rain');
  project.write({ 'plan.md': planOf([{}, { text: 'Use compost.' }]) });
  await project.run();

  expect(project.filesOn()).toEqual(['1.txt', '2.txt', 'first-try.txt']);
  expect(project.prompt('2.implement')).toContain('Use compost.');
});

test('a renumbered and extended plan runs only its new tasks, and says which landed one has changed', async () => {
  const project = new Project(machine, ['Dig', 'Sow']);
  await project.run();
  project.write({
    'plan.md': planOf([
      'Plan the beds',
      { title: 'Dig', text: 'Deeper.' },
      'Sow',
      { id: 9, title: 'Sow' },
    ]),
  });
  project.when('1.implement', 'touch beds.txt');

  const run = await project.run();

  expect(project.turns().slice(2).sort()).toEqual(['1.implement', '9.implement']);
  expect(run.warnings).toEqual([expect.stringContaining('Task 2 has changed since it landed')]);
  expect(reportOf(run)).toContain('landed (by an earlier run)');
});

test("a new plan in the same file runs a task that has the title of one of the last plan's, once", async () => {
  const project = new Project(machine, ['Dig', 'Tidy up']);
  await project.run();
  await project.json(['land', 'plan.md']);
  project.write({ 'plan.md': planOf(['Graft', 'Tidy up']).replace('Garden', 'Orchard') });
  for (const id of [1, 2]) project.when(`${id}.implement`, `touch orchard-${id}.txt`);

  const run = await project.run();
  expect(run.warnings).toEqual([expect.stringContaining('what landed for "Garden"')]);
  expect(project.filesOn()).toEqual(expect.arrayContaining(['orchard-1.txt', 'orchard-2.txt']));

  await project.json(['land', 'plan.md']);
  await project.json(['clean', 'plan.md']);
  expect((await project.run()).warnings).toEqual([]);
  expect(project.turns()).toHaveLength(4);
});

test('a reverted task runs again, unless the revert was reverted', async () => {
  const project = new Project(machine, [{}, {}]);
  const { tasks } = await project.run();
  project.onBranch(() => {
    for (const commit of [tasks[0].commit, tasks[1].commit, 'HEAD'])
      project.git('revert', '--no-edit', commit);
  });
  await project.run();
  expect(project.turns().slice(2)).toEqual(['1.implement']);
  expect(project.filesOn()).toEqual(['1.txt', '2.txt']);
});

test('a task that the user dropped from the branch runs again', async () => {
  const project = new Project(machine, chainOf(2));
  await project.run();
  project.git('branch', '--force', 'kept/plan', 'kept/plan^');
  await project.run();
  expect(project.turns()).toEqual(['1.implement', '2.implement', '2.implement']);
});

test("the user's fix on the branch is taken in", async () => {
  const project = await stalled();
  project.onBranch(() => project.commit({ hose: '' }));
  await project.run();
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', '3.txt', 'hose']);
});

test('a commit that the user adds during the run is taken in, and gated', async () => {
  const project = new Project(machine, [{}])
    .when('1.implement', 'mark begun; await go')
    .when('1.fix', 'rm bug');
  const running = project.run();
  await project.marked('begun');
  project.onBranch(() => project.commit({ bug: '', hose: '' }));
  project.mark('go');
  await running;
  expect(project.filesOn()).toEqual(['1.txt', 'hose']);
});

test('a branch that is checked out is not moved, and the run says how to catch up', async () => {
  const project = await stalled();
  project.git('switch', '--quiet', 'kept/plan');
  project.commit({ hose: '' });
  const theirs = project.git('rev-parse', 'HEAD');

  const run = await project.run();

  expect([project.git('rev-parse', 'HEAD'), project.git('status', '--porcelain')]).toEqual([
    theirs,
    '',
  ]);
  expect(run.warnings.join()).toContain('git merge --ff-only refs/kept/plan/head');
  project.commit({ rake: '' });
  project.git('switch', '--quiet', 'main');
  await project.run();
  expect(project.filesOn()).toEqual(['1.txt', '2.txt', '3.txt', 'hose', 'rake']);
  expect(project.turns()).toHaveLength(3);
});

test("commits of the user's that conflict with what has landed fail the run", async () => {
  const project = new Project(machine, chainOf(2)).when('2.implement', 'mark begun; await go');
  project.git('switch', '--quiet', '--create', 'kept/plan');
  const running = project.run(1);
  await project.marked('begun');
  project.commit({ '1.txt': 'mine\n' });
  project.mark('go');
  expect((await running).error).toContain('conflict in 1.txt');
  expect((await project.kept('run', 'plan.md')).code).toBe(2);
});

test("a new clone with only the branch knows what has landed from the commits' trailers", async () => {
  const project = await stalled();
  for (const ref of project.git('for-each-ref', '--format=%(refname)', 'refs/kept').split('\n'))
    project.git('update-ref', '-d', ref);
  project.mark('rain');
  await project.run();
  expect(project.landedIds()).toEqual(['1', '2', '3']);
  expect(project.turns().filter((turn) => turn === '1.implement')).toHaveLength(1);
});

test('showing a run puts back its report', async () => {
  const project = new Project(machine, [{}], { settings: { reports: 'docs/reports' } });
  const run = await project.run();
  expect(run.report).toBe(path.join(project.root, 'docs/reports/plan-report.md'));
  const report = reportOf(run);
  fs.writeFileSync(run.report, '# Garden: fai');
  expect(await project.json(['show', run.id])).toEqual(run);
  expect(reportOf(run)).toBe(report);
});

test('a report folder that cannot be written is named, and the report goes to the usual place', async () => {
  const project = new Project(machine, [{}], {
    settings: { reports: 'taken/reports' },
    files: { taken: 'a file' },
  });
  const run = await project.run();
  expect(run.warnings).toEqual([
    expect.stringMatching(/Could not write the report to .*taken\/reports/),
  ]);
  expect(headlineOf(run)).toBe('# Garden: succeeded');
});

test('clean keeps unmerged work unless it is forced, and then the plan starts from nothing', async () => {
  const project = await stalled();
  await project.run(1);
  expect((await project.json(['clean'])).folders).not.toEqual([]);
  const refused = await project.kept('clean', 'plan.md');
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringContaining('refs/kept/plan/work/'),
  ]);
  expect(project.filesOn((await project.show()).tasks[1].work)).toContain('2.txt');

  await project.json(['clean', 'plan.md', '--force']);
  expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  await project.run(1);
  expect(project.turns().filter((turn) => turn === '1.implement')).toHaveLength(2);
});

test('a merge of the branch that was reverted, or a revert that names nothing, has not landed', async () => {
  const project = new Project(machine, chainOf(2));
  await project.run();
  project.git('merge', '--no-ff', '--no-edit', 'kept/plan');
  project.git('revert', '--no-edit', '--mainline', '1', 'HEAD');
  await project.run();
  expect(project.turns()).toHaveLength(4);

  project.onBranch(() => {
    project.git('revert', '--no-commit', 'HEAD');
    project.commit({}, 'Undo that');
  });
  await project.run();
  expect(project.turns().slice(4)).toEqual(['2.implement']);
  expect(project.filesOn()).toEqual(['1.txt', '2.txt']);
});

test("the final check's fixer carries on from an earlier run's", async () => {
  const project = new Project(machine, [{}], { files: { bug: '' } }).when(
    'final.fix',
    'touch half.txt',
  );
  await project.run(1);
  project.when('final.fix', 'rm bug');
  await project.run();
  expect(project.filesOn()).toEqual(['1.txt', 'half.txt']);
});

test('refs that cannot be tidied are a warning, not a failure', async () => {
  const project = new Project(machine, [{}]);
  project.write({ '.git/packed-refs.lock': '' });
  expect((await project.run()).warnings).toEqual([expect.stringContaining('packed-refs.lock')]);
});
