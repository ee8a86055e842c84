import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { chainOf, planOf } from '../support/plans.js';
import { headlineOf, Project, reportOf, statesOf } from '../support/project.js';

const machine = sharedMachine();

test('a task starts once its own blockers have landed, while the rest of their wave is at work', async () => {
  const project = new Project(machine, [{}, {}, { after: [1] }, { after: [2, 3] }])
    .when('2.implement', 'await third')
    .when('3.implement', 'mark third')
    .when('4.implement', 'mark saw "$(echo *.txt)"');

  const run = await project.run();

  expect(project.marks('saw')).toEqual(['1.txt 2.txt 3.txt']);
  expect(run.tasks.map((task) => task.commit).sort()).toEqual(
    project.git('rev-list', 'main..kept/plan').split('\n').sort(),
  );
  expect(headlineOf(run)).toBe('# Garden: succeeded');
  expect(reportOf(run)).toContain('```mermaid\ngantt');
});

test('a chain has one worktree for its tasks, however many slots there are', async () => {
  const project = new Project(machine, chainOf(3), { settings: { parallel: 4 } }).when(
    '3.implement',
    'mark worktrees "$(ls -d ../*/ | wc -l)"',
  );
  await project.run();
  // The other two are the baseline's and the final check's.
  expect(Number(project.marks('worktrees')[0])).toBeLessThanOrEqual(3);
});

test('the longest chain goes first', async () => {
  const project = new Project(machine, [{}, {}, { after: [2] }], { settings: { parallel: 1 } });
  await project.run();
  expect(project.turns()[0]).toBe('2.implement');
});

test('a task that is being gated holds no slot, and no more agents run than there are slots', async () => {
  const project = new Project(machine, [{}, {}, {}], { settings: { parallel: 1 } });
  project.when('gate', '[ "$KEPT_TASK_ID" != 1 ] || await second');
  for (const id of [1, 2, 3]) {
    project.when(
      `${id}.implement`,
      `mkdir "$SCENE/busy" || mark crowded; [ ${id} != 2 ] || mark second; sleep 0.1; rmdir "$SCENE/busy"`,
    );
  }
  await project.run();
  expect(project.marks('crowded')).toEqual([]);
});

test('tasks that list the same file never run at once', async () => {
  const project = new Project(machine, [{ files: ['bed.txt'] }, { files: ['./bed.txt'] }]);
  for (const id of [1, 2]) project.when(`${id}.implement`, `echo ${id} >> bed.txt`);
  await project.run();
  expect(project.git('show', 'kept/plan:bed.txt')).toBe('1\n2');
  expect(project.turns()).toEqual(['1.implement', '2.implement']);
});

test('a ticked task is done, and does not run', async () => {
  const project = new Project(machine, [
    { text: '- [x] Dig.' },
    { after: [1], text: '- [x] Sow.\n- [ ] Water.' },
  ]);
  expect(statesOf(await project.run())).toEqual(['done', 'landed']);
  expect(project.turns()).toEqual(['2.implement']);
});

test("the user's checkout, index and hooks are left alone, and no worktree stays", async () => {
  const project = new Project(machine, chainOf(2), { files: { 'notes.txt': 'old\n' } });
  const hooks = path.join(project.scene, 'hooks');
  fs.mkdirSync(hooks);
  for (const hook of [
    'pre-commit',
    'post-checkout',
    'reference-transaction',
    'post-index-change',
  ]) {
    fs.writeFileSync(
      path.join(hooks, hook),
      `#!/bin/sh\necho ${hook} >> ${project.scene}/hooked\n`,
      { mode: 0o755 },
    );
  }
  project.write({ 'notes.txt': 'staged\n' });
  project.git('add', 'notes.txt');
  project.write({ 'notes.txt': 'edited\n' });
  const look = () =>
    ['.git/index', '.git/HEAD', '.git/refs/heads/main', 'notes.txt'].map((name) =>
      fs.readFileSync(path.join(project.root, name)),
    );
  const before = look();
  project.git('config', 'core.hooksPath', hooks);

  const run = await project.run();

  expect(look()).toEqual(before);
  expect(project.marks('hooked')).toEqual([]);
  expect(project.worktreeCount()).toBe(1);
  expect(run.warnings).toEqual([
    expect.stringContaining('will not see your uncommitted changes to notes.txt'),
  ]);
});

test('the prompt has the goal, the whole task, the gates and how to end, and no other task', async () => {
  const project = new Project(machine, [
    { title: 'Dig <deep> & {{wide}}', text: 'Use the spade.', acceptance: 'test -e 1.txt' },
    'Sow',
  ]);
  await project.run();
  const prompt = project.prompt('1.implement');
  for (const part of [
    'Grow tomatoes.',
    'Dig <deep> & {{wide}}',
    'Use the spade.',
    'main-gate.sh',
    'KEPT: blocked',
  ])
    expect(prompt).toContain(part);
  expect(prompt).not.toContain('Sow');
});

test('whatever the agent leaves lands as one commit, except edits to the plan and the settings', async () => {
  const project = new Project(machine, [{}]).when(
    '1.implement',
    `echo a > 'a b.txt'; git add -A; git commit -qm 'Own commit'
     echo edit >> plan.md; echo 'gates: []' > kept.yaml
     mkdir app; git -C app init -q; echo inner > app/main.c`,
  );
  await project.run();
  expect(project.git('diff', '--name-only', 'main', 'kept/plan').split('\n')).toEqual([
    '1.txt',
    'a b.txt',
    'app/main.c',
  ]);
  expect(project.git('rev-list', '--count', 'main..kept/plan')).toBe('1');
});

test('worktrees are reused, set-up runs again for a new lock file, and what it leaves never lands', async () => {
  const settings = {
    parallel: 1,
    setup: 'echo x >> "$SCENE/setups"; cp package-lock.json installed',
    copy: ['.env'],
  };
  const project = new Project(machine, chainOf(6), {
    settings,
    files: { 'package-lock.json': 'one' },
  })
    .when('3.implement', 'echo two > package-lock.json')
    .when('gate', 'cmp installed package-lock.json && grep -q secret .env || exit 1');
  project.write({ '.env': 'secret' });

  await project.run();

  expect(project.marks('setups').length).toBeLessThanOrEqual(6);
  expect(project.filesOn().filter((name) => !name.endsWith('.txt'))).toEqual(['package-lock.json']);
});

test('a title is text to the shell, to git, to the terminal and to the report', async () => {
  const title = '--force `$(touch pwned)` \\| <script> \u001b[31m: #1';
  const project = new Project(machine, [{ title }]);
  const { code, stdout, stderr } = await project.kept('run', 'plan.md');
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain('\u001b');
  expect(project.git('log', '-1', '--format=%s', 'kept/plan')).toBe(
    '--force $(touch pwned) | <script> : #1',
  );
  expect(reportOf(await project.show())).toContain(
    '| --force \\$(touch pwned) \\| \\<script\\> : #1 | landed |',
  );
  expect(project.filesOn()).toEqual(['1.txt']);
});

test('two plans with one name get a branch each, and a branch of the user’s is not taken over', async () => {
  const project = new Project(machine, ['Dig'], {
    files: { 'other/plan.md': planOf([{ id: 7, title: 'Sow' }]) },
  });
  project.git('branch', 'kept/plan');
  project.commit({ 'later.txt': '' });
  const theirs = project.git('rev-parse', 'kept/plan');

  const runs = [await project.run(), await project.json(['run', 'other/plan.md'])];

  expect(runs.map((run) => project.landedIds(run.branch))).toEqual([['1'], ['7']]);
  expect(project.git('rev-parse', 'kept/plan')).toBe(theirs);
});

test.each([
  ['Spring_beds v2.md', 'kept/spring-beds-v2'],
  ['Сад & Gemüse.md', 'kept/sad-and-gemuese'],
])('the branch of %s is %s', async (file, branch) => {
  const project = new Project(machine, ['Dig'], { files: { [file]: planOf(['Sow']) } });
  await project.json(['run', file]);
  expect(project.landedIds(branch)).toEqual(['1']);
});

test("unusual git settings of the user's change nothing", async () => {
  const project = new Project(machine, [{}, {}]);
  const config = path.join(project.scene, 'gitconfig');
  fs.writeFileSync(
    config,
    '[safe]\nbareRepository = explicit\n[grep]\npatternType = fixed\n[color]\nui = always\n[diff]\nrenames = copies\n[log]\ndecorate = full\n',
  );
  project.env.GIT_CONFIG_GLOBAL = config;
  await project.run();
  await project.run();
  expect(project.turns()).toHaveLength(2);
});

test('a listed file that git ignores, or one beside what the set-up made, is not lost', async () => {
  const options = {
    settings: { setup: 'mkdir -p gen && touch gen/made' },
    files: { '.gitignore': 'lib/\n' },
  };
  const project = new Project(machine, [{ files: ['lib/cart.js'] }], options)
    .when('1.implement', 'mkdir lib; touch lib/cart.js gen/written')
    .when('1.fix', ': > .gitignore');
  await project.run();
  expect(project.prompt('1.fix')).toContain(
    'lib/cart.js is listed by the task, but git ignores it',
  );
  expect(project.filesOn()).toEqual(['.gitignore', '1.txt', 'gen/written', 'lib/cart.js']);
});
