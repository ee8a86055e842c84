import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { planOf } from '../support/plans.js';
import { Project } from '../support/project.js';

const machine = sharedMachine();
const withFile = (name, text) => (project) => project.write({ [name]: text });

test.each([
  [
    'a missing plan',
    (project) => fs.rmSync(path.join(project.root, 'plan.md')),
    /plan\.md: There is no such file/,
  ],
  ['an empty plan', withFile('plan.md', '\n'), /plan\.md:1: The plan is empty/],
  ['a plan over the size limit', withFile('plan.md', 'x'.repeat(6 * 2 ** 20)), /limit of 5 MB/],
  [
    'a cycle',
    withFile('plan.md', planOf([{ after: [2] }, { after: [1] }])),
    /plan\.md:7: .*cycle: Task 1 waits for Task 2/,
  ],
  [
    'a duplicate id',
    withFile('plan.md', planOf([{}, { id: 1 }])),
    /plan\.md:9: Task 1 is already defined on line 5/,
  ],
  [
    'an unknown id',
    withFile('plan.md', planOf([{ after: [4] }])),
    /plan\.md:7: Task 1 is blocked by Task 4/,
  ],
  [
    'an unknown key',
    withFile('kept.yaml', 'parallel: 2\ngate: make\n'),
    /kept\.yaml:2: Unknown key "gate"/,
  ],
  ['no gate', withFile('kept.yaml', 'agent: {command: x}\n'), /no gate.*\n.*--no-gates/],
  [
    'an unknown agent',
    withFile('kept.yaml', 'agent: hal\n'),
    /kept\.yaml:1: agent: expected one of claude/,
  ],
  [
    'an agent that cannot start',
    withFile('kept.yaml', 'gates: [make]\nagent: {command: no-such-agent -p}'),
    /"no-such-agent" is not a command/,
  ],
  [
    'an agent that is not executable',
    (project) => {
      const file = path.join(machine.folder, 'agent.sh');
      fs.writeFileSync(file, 'true\n');
      project.write({ 'kept.yaml': `gates: [make]\nagent: {command: ${file}}` });
    },
    /agent\.sh is not executable/,
  ],
  [
    'a budget for an agent with no cost',
    withFile('kept.yaml', 'gates: [make]\nagent: codex\nbudgetUsd: 5'),
    /codex reports no cost/,
  ],
  [
    'a broken prompt',
    withFile('.kept/prompts/fix.md', '{{#task}}'),
    /fix\.md: This is not a Mustache template/,
  ],
  [
    'no commits',
    (project) => project.git('checkout', '--quiet', '--orphan', 'new'),
    /has no commits.*\n.*git commit/,
  ],
  [
    'no identity',
    (project) => project.git('config', 'user.name', ''),
    /no identity.*\n.*git config/,
  ],
])(
  '%s is refused with the place and the remedy, and nothing starts or changes',
  async (_, spoil, message) => {
    const project = new Project(machine, [{}]);
    spoil(project);

    expect(await project.kept('run', 'plan.md', '--json')).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
    expect(fs.existsSync(machine.home)).toBe(false);
  },
);

test('a folder that is no repository is refused, though its plan can be read', async () => {
  fs.writeFileSync(path.join(machine.folder, 'plan.md'), planOf([{}]));
  expect(await machine.kept(['run', 'plan.md'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not in a git repository'),
  });
  expect((await machine.json(['plan', 'plan.md'])).tasks).toHaveLength(1);
});

test.each([
  [['frobnicate']],
  [['run']],
  [['classify', '--origin', 'moon']],
  [['show', 'no-such-run']],
])('kept %j exits 2', async (args) => {
  expect((await machine.kept(args)).code).toBe(2);
});

test('plan, classify, status, down, --help and --version start nothing', async () => {
  const project = new Project(machine, [{ acceptance: 'make sow' }, { after: [1] }], {
    settings: { gates: ['make test'] },
  });
  expect((await project.kept('plan', 'plan.md')).stdout).toMatch(
    /1 +Step 1 +at once +make sow\n2 +Step 2 +after 1 \(declared\) +none\n[^]*kept\.yaml:\n {2}make test/,
  );
  const classified = await machine.kept(['classify', '--origin', 'gate', '--exit-code', '1'], {
    input: 'local-gate: parse-config timed out',
  });
  expect(classified.stdout).toBe('FAILCLASS=infra\n');
  expect((await machine.kept(['--version'])).stdout.trim()).toBe(
    (await machine.json(['status'])).build,
  );
  for (const command of ['down', '--help']) expect((await machine.kept([command])).code).toBe(0);
  expect(fs.existsSync(machine.home)).toBe(false);
});

test('an older Node is refused by name, with a code that holds no agent', async () => {
  const older = "Object.defineProperty(process.versions,'node',{value:'24.9.0'})";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${older}` };
  expect(await machine.kept(['hook', 'stop'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`needs Node 26 or later, and ${process.execPath} is`),
  });
});
