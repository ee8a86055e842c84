import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { planOf } from '../support/plans.js';
import { BUG, Project } from '../support/project.js';

const machine = sharedMachine();

async function succeeded(options, tasks = ['Sow']) {
  const project = new Project(machine, tasks, options);
  await project.run();
  return project;
}

const land = (project, code, ...flags) => project.json(['land', 'plan.md', ...flags], code);
const contentOf = (project, name) => fs.readFileSync(path.join(project.root, name), 'utf8');

test('a base that has moved gets the work only if the merged tree is green and merges', async () => {
  const project = await succeeded();
  project.commit({ bug: '' });
  expect(await land(project, 1)).toMatchObject({
    reason: 'gate-red',
    evidence: { output: expect.stringContaining(BUG) },
  });
  project.git('rm', '--quiet', 'bug');
  project.commit({ '1.txt': 'mine' });
  expect(await land(project, 1)).toMatchObject({ reason: 'conflict' });
  expect(contentOf(project, '1.txt')).toBe('mine');

  project.git('rm', '--quiet', '1.txt');
  project.commit({ 'notes.txt': 'old' });
  project.write({ 'notes.txt': 'unsaved' });
  expect(await land(project, 0)).toMatchObject({ state: 'landed', base: 'main' });
  expect(project.landedIds('main')).toEqual(['1']);
  expect([contentOf(project, '1.txt'), contentOf(project, 'notes.txt')]).toEqual([
    'grown\n',
    'unsaved',
  ]);
  expect(await land(project, 0)).toMatchObject({ state: 'already-landed' });
  expect(project.worktreeCount()).toBe(1);
});

test('neither an untracked nor an ignored file is overwritten', async () => {
  const project = await succeeded();
  project.write({ '1.txt': 'mine' });
  expect(await land(project, 1)).toMatchObject({ reason: 'uncommitted-work' });
  project.write({ '.git/info/exclude': '1.txt' });
  expect(await land(project, 1)).toMatchObject({ reason: 'uncommitted-work' });
  expect([contentOf(project, '1.txt'), project.landedIds('main')]).toEqual(['mine', []]);

  project.git('switch', '--quiet', '--create', 'elsewhere');
  await land(project, 0);
  expect([project.landedIds('main'), project.landedIds('HEAD')]).toEqual([['1'], []]);
});

test('a commit that arrives while the gates run is gated too, and Ctrl-C changes nothing', async () => {
  const project = await succeeded();
  project.when('gate', 'mark gating; await go');
  const interrupted = project.kept('land', 'plan.md');
  await project.marked('gating');
  interrupted.child.kill('SIGINT');
  expect((await interrupted).code).toBe(1);
  expect([machine.steps(), project.worktreeCount()]).toEqual([[], 1]);

  const landing = land(project, 1);
  await project.marked('gating', 2);
  project.commit({ bug: '' });
  project.mark('go');
  expect(await landing).toMatchObject({ reason: 'gate-red' });
  expect(project.landedIds('main')).toEqual([]);
});

test('with no repository gate, the Acceptance judges the merged tree', async () => {
  const project = await succeeded({ settings: { gates: [] } }, [{ acceptance: 'test ! -e frost' }]);
  project.commit({ frost: '' });
  expect(await land(project, 1)).toMatchObject({ evidence: { command: 'test ! -e frost' } });
});

test('the gates are those of the merged tree, whatever is checked out', async () => {
  const project = new Project(machine, [{ acceptance: 'true' }], {
    settings: { gates: undefined },
  });
  await project
    .when('1.implement', String.raw`printf 'test:\n\ttest ! -e frost\n' > Makefile`)
    .run();
  project.commit({ frost: '' });
  expect(await land(project, 1)).toMatchObject({ evidence: { command: 'make test' } });
});

test('a submodule that a file would replace is not deleted', async () => {
  const [library, project] = [0, 1].map(() => new Project(machine, ['Sow']));
  project.git(
    '-c',
    'protocol.file.allow=always',
    'submodule',
    '--quiet',
    'add',
    library.root,
    'lib',
  );
  project.commit({});
  await project.when('1.implement', 'git rm -qf lib; rm -rf lib; echo file > lib').run();
  project.write({ 'lib/notes': 'mine' });
  expect(await land(project, 1)).toMatchObject({ reason: 'uncommitted-work' });
  expect(contentOf(project, 'lib/notes')).toBe('mine');
});

test('tasks that the plan has gained since its run are named', async () => {
  const project = await succeeded();
  project.write({ 'plan.md': planOf(['Dig', 'Sow']) });
  expect((await land(project, 0)).warnings).toEqual([expect.stringContaining('not run: 1.')]);
});

test('a run that failed cannot land, and shows in the status', async () => {
  const project = new Project(machine, ['Sow']).when('1.implement', 'touch bug');
  const { id } = await project.run(1);
  expect((await machine.json(['status'])).attention.join()).toContain(`kept show ${id}`);
  expect(await project.kept('land', 'plan.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is failed'),
  });
});

test("--pr pushes through the user's hooks, and gives gh the report without local paths", async () => {
  const project = await succeeded();
  const [remote, tools] = ['remote.git', 'tools'].map((name) => path.join(project.scene, name));
  project.git('init', '--quiet', '--bare', remote);
  project.git('-C', remote, 'config', 'core.hooksPath', '');
  project.git('remote', 'add', 'origin', remote);
  project.git('config', 'core.hooksPath', tools);
  fs.mkdirSync(tools);
  const tool = (name, body) =>
    fs.writeFileSync(path.join(tools, name), `#!/bin/sh\n${project.script(name, body)} "$@"`, {
      mode: 0o755,
    });
  tool('pre-push', 'mark hooked');
  tool(
    'gh',
    `mark gh "$*"; for body; do :; done; cp "$body" "$SCENE/body"
    [ "$(count gh)" -ne 2 ] || { echo 'a pull request for branch "kept/plan" already exists' >&2; exit 1; }
    echo https://example.com/pull/1`,
  );
  project.env.PATH = `${tools}:${machine.env.PATH}`;

  for (let times = 0; times < 2; times++)
    expect(await land(project, 0, '--pr')).toMatchObject({ url: 'https://example.com/pull/1' });
  expect(project.marks('gh')).toEqual([
    expect.stringMatching(/^pr create --base main --head kept\/plan --title Garden /),
    expect.stringMatching(/^pr create/),
    expect.stringMatching(/^pr edit kept\/plan /),
  ]);
  expect(project.marks('body')[0]).toBe('# Garden: succeeded');
  expect(project.marks('body').join()).not.toContain(project.root);
  expect(project.git('-C', remote, 'rev-parse', 'kept/plan')).toBe(
    project.git('rev-parse', 'kept/plan'),
  );
  expect([project.marks('hooked').length, project.landedIds('main')]).toEqual([2, []]);
});
