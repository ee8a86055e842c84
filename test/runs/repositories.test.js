import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { sharedMachine } from '../support/machine.js';
import { Project, reportOf, statesOf } from '../support/project.js';

const machine = sharedMachine();

function addSubmodule(project, source, name) {
  project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', source.root, name);
  project.commit({});
}

test('submodules are there, checked out or not, and work inside one does not land', async () => {
  const [seeds, shed] = [{ 'seed.txt': 'a' }, { 'spade.txt': 'b' }].map(
    (files) => new Project(machine, ['-'], { files }),
  );
  addSubmodule(shed, seeds, 'seeds');
  const project = new Project(machine, ['Sow', 'Meddle']);
  addSubmodule(project, shed, 'vendor/shed');
  fs.renameSync(shed.root, `${shed.root} gone`);
  const settings = project.git('config', '--local', '--list');
  project
    .when('gate', 'test -e vendor/shed/spade.txt -a -e vendor/shed/seeds/seed.txt || exit 1')
    .when(
      '2.implement',
      'cd vendor/shed; echo sharp > spade.txt; git -c user.name=a -c user.email=a@b commit -qam x; cd ../..',
    );

  expect(statesOf(await project.run())).toEqual(['landed', 'landed']);
  const [, patch] = /saved in (.*\.patch)/.exec(project.prompt('2.fix'));
  expect(fs.readFileSync(patch, 'utf8')).toContain('+sharp');
  expect(project.git('diff', '--name-only', 'main', 'kept/plan')).toBe('1.txt\n2.txt');
  expect([project.git('config', '--local', '--list'), project.worktreeCount()]).toEqual([
    settings,
    1,
  ]);
});

test('a task can add a submodule', async () => {
  const [seeds, project] = [0, 1].map(() => new Project(machine, ['Sow']));
  await project
    .when(
      '1.implement',
      `git -c protocol.file.allow=always submodule add "${seeds.root}" seeds || exit 1`,
    )
    .run();
  expect(project.git('ls-tree', 'kept/plan', 'seeds')).toContain(seeds.git('rev-parse', 'HEAD'));
});

test('in a copied folder that git also tracks, only the copied files stay behind', async () => {
  const project = new Project(machine, ['Sow'], {
    files: { 'config/app': '' },
    settings: { copy: ['config'] },
  });
  project.write({ 'config/key': 'secret' });
  await project
    .when('1.implement', 'cat config/key && echo x | tee config/app config/new || exit 1')
    .run();
  expect(project.git('diff', '--name-only', 'main', 'kept/plan')).toBe(
    '1.txt\nconfig/app\nconfig/new',
  );
});

test('agents that work side by side have port ranges of their own, which their gates keep', async () => {
  const project = new Project(machine, ['Sow', 'Water']);
  for (const id of [1, 2])
    project.when(`${id}.implement`, `mark agents $KEPT_PORT_BASE; mark at${id}; await at${3 - id}`);
  project.when('gate', 'mark gates $KEPT_PORT_BASE; mark size $KEPT_PORT_COUNT');
  await project.run();
  const [first, second] = project.marks('agents');
  expect(Math.abs(first - second)).toBeGreaterThanOrEqual(Number(project.marks('size')[0]));
  expect(project.marks('gates')).toEqual(expect.arrayContaining([first, second]));
});

test('the report lists files beyond those named and deleted tests, and commits say what they are', async () => {
  const text = 'Seeds need soil.\n\n- [ ] Commit: `git commit -m "feat: sow"`';
  const files = { 'test/old.js': 'a', 'test/moved.js': 'b', 'bed/a.txt': '' };
  const project = new Project(
    machine,
    [{ files: ['bed/*', 'test/'], text }, { title: 'Dig '.repeat(30).trim() }],
    { files },
  );
  project.when(
    '1.implement',
    'rm test/old.js; mv test/moved.js test/new.js; touch bed/b.txt größe.txt',
  );
  project.write({ 'draft.txt': '' });

  const run = await project.run();
  expect(run.tasks).toMatchObject([
    { unlisted: ['1.txt', 'größe.txt'], deletedTests: ['test/old.js'] },
    { unlisted: [] },
  ]);
  expect(reportOf(run)).toMatch(/## Deleted tests\n\n- Task 1: `test\/old.js`[^]*`größe.txt`/);
  expect(run.warnings).toEqual([expect.stringContaining('uncommitted changes to draft.txt')]);
  const [sown, dug] = run.tasks.map(({ commit }) =>
    project.git('log', '-1', '--format=%B', commit),
  );
  expect(sown).toMatch(/^feat: sow\n\nSeeds need soil.\n\nTask 1 of "Garden".\n\nKept-Plan/);
  expect(dug).toMatch(/^[Dig ]{60,71}…\n\nDig/);
});

describe('where the user signs commits', () => {
  function signing(tasks) {
    const project = new Project(machine, tasks);
    const key = path.join(project.scene, 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    fs.writeFileSync(`${key}.allowed`, `* ${fs.readFileSync(`${key}.pub`)}`);
    const settings = {
      'commit.gpgSign': 'true',
      'gpg.format': 'ssh',
      'user.signingKey': key,
      'gpg.ssh.allowedSignersFile': `${key}.allowed`,
    };
    for (const setting of Object.entries(settings)) project.git('config', ...setting);
    return project;
  }

  test('every commit that lands is signed', async () => {
    const project = signing(['Sow', 'Water']);
    const start = project.git('rev-parse', 'HEAD');
    await project.run();
    project.commit({ 'more.txt': '' });
    await project.json(['land', 'plan.md']);
    expect(project.git('log', '--format=%G? %an', `${start}..main`).split('\n')).toEqual(
      Array(4).fill('G Test'),
    );
  });

  test('a key that stops working costs no work, and refuses the next run', async () => {
    const project = signing(['Sow']).when('1.implement', 'rm "$SCENE/key"');
    const { tasks } = await project.run(1);
    expect(project.filesOn(tasks[0].work)).toEqual(['1.txt']);
    expect(await project.kept('run', 'plan.md')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot sign'),
    });
  });
});

test("a plan runs in its own repository from outside any, and with a warning in another's", async () => {
  const [own, other] = [new Project(machine, ['Sow']), new Project(machine, ['Dig'])];
  const plan = path.join(own.root, 'plan.md');
  expect(await machine.json(['run', plan])).toMatchObject({ repository: own.root, warnings: [] });
  expect(await other.json(['run', plan])).toMatchObject({
    repository: other.root,
    warnings: [expect.stringContaining(`is in the repository ${own.root}`)],
  });
});

test('an npm workspace needs no settings, from a subfolder of a linked worktree', async () => {
  const manifest = (value) => JSON.stringify({ version: '1.0.0', ...value });
  const files = {
    '.gitignore': 'node_modules',
    '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false',
    'package.json': manifest({ workspaces: ['packages/*'] }),
    'packages/soil/package.json': manifest({ name: 'soil' }),
    'packages/soil/index.js': '',
    'packages/bed/package.json': manifest({ name: 'bed', scripts: { test: 'node -r soil -e 0' } }),
  };
  const project = new Project(machine, ['Sow'], { files, settings: { gates: undefined } });
  const linked = path.join(project.scene, 'linked');
  project.git('worktree', 'add', '--quiet', '-b', 'spring', linked);
  project.git('config', 'extensions.worktreeConfig', 'true');
  project.git('-C', linked, 'config', '--worktree', 'user.name', 'In Spring');
  project
    .when('1.implement', 'echo "throw new Error()" > packages/soil/index.js')
    .when('1.fix', 'echo > packages/soil/index.js');
  const there = (...args) => machine.json(args, { cwd: path.join(linked, 'packages/bed') });

  expect(await there('run', '../../plan.md')).toMatchObject({
    gates: [{ command: 'npm test --workspaces --if-present' }],
    tasks: [{ state: 'landed', rungs: { fix: 1 } }],
  });
  project.git('-C', linked, 'merge', '--quiet', '--ff-only', 'kept/plan');
  expect(await there('land', '../../plan.md')).toMatchObject({ base: 'spring' });
  expect(project.git('log', '-1', '--format=%an', 'spring')).toBe('In Spring');
});

test('kept init writes settings that kept and the schema accept, with every example switched on', async () => {
  const project = new Project(machine, ['Sow'], { files: { Makefile: 'check: all\n' } });
  expect((await project.kept('init')).code).toBe(2);
  const { file, schema, gates } = await project.json(['init', '--force']);
  expect(gates).toEqual(['make check']);

  const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(fs.readFileSync(schema)));
  const text = fs.readFileSync(file, 'utf8').replace(/^# (?=\w+:| )/gm, '');
  expect(Object.keys(parse(text)).sort()).toEqual(Object.keys(isValid.schema.properties).sort());
  project.write({ 'kept.yaml': text });
  expect(await project.json(['plan', 'plan.md'])).toMatchObject({
    gatesFrom: 'kept.yaml',
    setup: 'make deps',
  });
  const others = [
    { gates: 'make', agent: { use: 'codex' } },
    { gate: [] },
    { parallel: 0 },
    { timeouts: { gate: '5' } },
  ];
  expect([parse(text), ...others].map((value) => isValid(value))).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});
