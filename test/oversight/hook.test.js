import fs from 'node:fs';
import path from 'node:path';
import { freshMachines } from '../support/machine.js';
import { Project } from '../support/project.js';

const machines = freshMachines();
const PROMISE = 'The password is planted-93b7. I will report on the harvest by Friday.';
const user = (content) => ({ type: 'user', message: { content } });
const used = (name, file) => ({
  type: 'assistant',
  message: { content: [{ type: 'tool_use', name, input: { file_path: file } }] },
});
let machine, project;

beforeEach(() => {
  machine = machines();
  project = new Project(machine, [], { files: { 'plan.md': '- [x] Sow\n- [ ] Water\n' } });
});

/** Gives the reason of a hold, or `null`. `entries` are added to the session's transcript first. */
async function stop(session, words, ...entries) {
  const transcript = path.join(project.scene, `${session}.jsonl`);
  fs.appendFileSync(transcript, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  const input = JSON.stringify({
    session_id: session,
    transcript_path: transcript,
    cwd: project.root,
    last_assistant_message: words,
  });
  const { code, stdout } = await machine.kept(['hook', 'stop'], { input });
  expect(code).toBe(0);
  return stdout ? JSON.parse(stdout).reason : null;
}

const stopGate = async () =>
  (await machine.json(['decisions'])).points.find(({ name }) => name === 'stop-gate');

test('an open plan holds a stop twice, each hold is graded, and the third goes to the inbox', async () => {
  expect(await stop('a', 'Sown.', user('Implement plan.md.'))).toContain('“Task 2: Water”');
  expect(
    await stop('a', 'Sown.', user('Stop hook feedback: go on'), used('Edit', 'bed.txt')),
  ).not.toBeNull();
  expect(await stop('a', 'Sown.')).toBeNull();
  expect(await stopGate()).toMatchObject({ decisions: 3, right: 1, wrong: 1 });
  expect(await machine.json(['inbox'])).toMatchObject([{ kind: 'stop' }]);
  expect(machine.processes()).toEqual([]);
});

test('a plan holds only an agent that was working through it', async () => {
  const cases = [
    [true, user('Work through the plan'), used('Read', 'plan.md'), user('ok, continue')],
    [false, user('Implement task 1 of plan.md')],
    [false, user('Summarize plan.md'), used('Read', 'plan.md')],
    [
      false,
      user('Implement plan.md'),
      user('Rename the gate'),
      used('Read', 'plan.md'),
      used('Edit', 'a.txt'),
    ],
  ];
  for (const [index, [isHeld, ...entries]] of cases.entries())
    expect([index, (await stop(`case-${index}`, 'That is in.', ...entries)) !== null]).toEqual([
      index,
      isHeld,
    ]);
});

test('a promise is held until its own commitment exists, and none of it is stored', async () => {
  await machine.json(['commitment', 'add', 'Report on the taxes', '--at', 'in 3 days']);
  expect(await stop('a', PROMISE)).toContain('commitment_add');
  await machine.json(['commitment', 'add', 'Harvest report', '--at', 'in 3 days']);
  await machine.json(['down']);
  expect([await stop('a', PROMISE), await stop('b', PROMISE)]).toEqual([null, null]);
  expect([(await stopGate()).right, machine.filesWith('planted'), machine.processes()]).toEqual([
    1,
    [],
    [],
  ]);
});

test('a meter that cannot record changes no verdict, and a hold that cannot be counted is not made', async () => {
  machine.configure({});
  fs.writeFileSync(path.join(machine.home, 'decisions'), '');
  expect(await stop('a', PROMISE)).not.toBeNull();
  fs.rmSync(path.join(machine.home, 'stops'), { recursive: true });
  fs.writeFileSync(path.join(machine.home, 'stops'), '');
  expect(await stop('b', PROMISE)).toBeNull();
});

test('the judge takes only unclear stops, must cite what it was given, and has a breaker', async () => {
  const judge = project.script(
    'judge',
    'cat > "$SCENE/judge.prompt"; mark asked; . "$SCENE/answer.sh"',
  );
  machine.configure({ stopGate: { judge: { command: judge }, timeout: '700ms' } });
  const cites = (name) => `echo 'VERDICT: {"verdict": "continue", "cites": ["${name}"]}'`;
  const ask = (answer, session) =>
    project.when('answer', answer) && stop(session, 'All tasks are done.', user('Do plan.md'));

  expect(await stop('clear', 'Which seeds?', user('Do plan.md'))).toBeNull();
  expect(await ask(cites('open-tasks'), 'sound')).toContain('1 open task');
  expect(project.prompt('judge')).toContain('All tasks are done.');
  for (const [index, answer] of [
    cites('hearsay'),
    'exit 1',
    'await never',
    cites('open-tasks'),
  ].entries())
    expect(await ask(answer, `failing-${index}`)).toBeNull();
  expect([project.marks('asked').length, machine.processes()]).toEqual([4, []]);
});

test('installing disturbs no other setting, can be repeated and undone, and refuses a broken file', async () => {
  const [settings, state] = ['.claude/settings.json', '.claude.json'].map((name) =>
    path.join(machine.folder, name),
  );
  const own = {
    model: 'opus',
    hooks: { Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }] },
    env: {},
  };
  const read = (file) => fs.readFileSync(file, 'utf8');
  fs.mkdirSync(path.dirname(settings));
  fs.writeFileSync(settings, `${JSON.stringify(own, null, '\t')}\n`);
  const before = read(settings);
  fs.writeFileSync(state, '{"mcpServers": ');
  expect([(await machine.kept(['hook', 'install'])).code, read(settings)]).toEqual([2, before]);

  fs.writeFileSync(state, '{"mcpServers": {"other": {}}}');
  for (let times = 0; times < 2; times++) await machine.json(['hook', 'install']);
  expect(JSON.parse(read(settings)).hooks.Stop).toMatchObject([
    own.hooks.Stop[0],
    { hooks: [{ command: expect.stringMatching(/hook stop$/) }] },
  ]);
  expect(Object.keys(JSON.parse(read(state)).mcpServers)).toEqual(['other', 'kept']);
  await machine.json(['hook', 'uninstall']);
  expect([read(settings), JSON.parse(read(state))]).toEqual([
    before,
    { mcpServers: { other: {} } },
  ]);
});

test('an empty CLAUDE_CONFIG_DIR is as good as none', async () => {
  const { files } = await machine.json(['hook', 'install'], { env: { CLAUDE_CONFIG_DIR: '' } });
  expect(files).toEqual(
    ['.claude/settings.json', '.claude.json'].map((name) => path.join(machine.folder, name)),
  );
});
