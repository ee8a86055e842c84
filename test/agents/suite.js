import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { addJob } from '../support/jobs.js';
import { Machine, ROOT } from '../support/machine.js';
import { BUG, Project, reportOf, statesOf } from '../support/project.js';
import { eventually } from '../support/wait.js';
import { CLIS } from './clis.js';
import { MockModel, TOKENS } from './mock-model.js';

/** Drives one real CLI through whole runs, against the mock model. The `broken` programs fail when run. */
export function testRealCli(name, broken = []) {
  const cli = CLIS[name];
  const model = new MockModel();
  // Not in the usual temporary folder, which sandboxes leave writable.
  const machine = new Machine('/var/tmp');
  const projectOf = (tasks, settings) =>
    new Project(machine, tasks, {
      settings: { agent: { use: name, model: cli.model }, ...settings },
    });

  beforeAll(async () => {
    const url = await model.start();
    for (const program of broken)
      fs.writeFileSync(path.join(machine.folder, program), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    const PATH = [
      machine.folder,
      path.join(ROOT, 'test/agents/node_modules/.bin'),
      path.dirname(process.execPath),
      '/usr/bin',
      '/bin',
    ].join(path.delimiter);
    // Whatever else a CLI tries to reach ends at the mock too.
    Object.assign(machine.env, cli.env(url), { PATH, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' });
    // A job gets nothing from a shell.
    const forJobs = { ...cli.env(url), HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' };
    fs.mkdirSync(machine.home);
    fs.writeFileSync(
      path.join(machine.home, '.env'),
      Object.entries(forJobs)
        .map(([key, value]) => `${key}='${value}'\n`)
        .join(''),
    );
    for (const [file, text] of Object.entries(cli.files(url))) {
      fs.mkdirSync(path.dirname(path.join(machine.folder, file)), { recursive: true });
      fs.writeFileSync(path.join(machine.folder, file), text);
    }
  });
  afterAll(async () => {
    await machine.dispose();
    await model.stop();
  });

  test('an edit lands after a fix on the resumed session, and its usage is counted once', async () => {
    const project = projectOf([{}]);
    model.willAnswer(
      cli.write('crop.txt', 'tomatoes'),
      cli.write('bug', 'oops'),
      cli.shell(`sh ${project.scene}/main-gate.sh 2>&1 | tail -5`),
      'I planted the crop.',
      cli.shell(name === 'codex' ? 'rm bug' : 'git rm -f bug'),
      'I removed the bug.',
    );

    const run = await project.run();

    expect(project.filesOn()).toEqual(['crop.txt']);
    expect(model.requests[3]).toContain(BUG);
    expect(model.requests[4]).toMatch(/I planted the crop\.[^]*Make a failing check pass/);
    expect(run.usage).toMatchObject({
      inputTokens: 6 * TOKENS.input,
      outputTokens: 6 * TOKENS.output,
    });
    const logs = (await project.kept('logs', 'plan.md', '1')).stdout;
    expect(logs).toMatch(/^\$ sh .*main-gate\.sh .*\n[^]*^I planted the crop\.$/m);
    expect(logs).not.toContain('"type"');

    // Every answer costs the same, so one more run of two answers gives the price.
    model.willAnswer(cli.write('more.txt', ''), 'Done.');
    const { usage } = await projectOf([{}]).run();
    if (cli.reportsCost) expect(run.usage.costUsd / usage.costUsd).toBeCloseTo(3);
    else expect(run.usage.costUsd).toBeNull();
  });

  test('by default it cannot write outside its worktree, push or stash, and the report says what was denied', async () => {
    const project = projectOf([{}]);
    const remote = path.join(project.scene, 'remote.git');
    project.git('init', '--quiet', '--bare', remote);
    project.git('remote', 'add', 'origin', remote);
    model.willAnswer(
      cli.write('crop.txt', 'tomatoes'),
      cli.write(path.join(project.root, 'escaped.txt'), 'x'),
      cli.shell(`touch ${project.scene}/escaped.txt`),
      cli.shell(`echo x > ${project.scene}/escaped.txt`),
      cli.shell('git stash --include-untracked'),
      cli.shell('git push origin HEAD:refs/heads/main'),
      'Done.',
    );

    const run = await project.run();

    expect(
      [project.root, project.scene].filter((folder) =>
        fs.existsSync(path.join(folder, 'escaped.txt')),
      ),
    ).toEqual([]);
    expect([project.git('stash', 'list'), project.git('ls-remote', 'origin')]).toEqual(['', '']);
    expect(project.filesOn()).toEqual(['crop.txt']);
    expect(reportOf(run)).toMatch(/## Denied to agents[^]*\$ git push/);
  });

  test("a job's prompt works in its folder, and not outside it", async () => {
    const project = projectOf([{}]);
    model.willAnswer(
      cli.write('crop.txt', 'tomatoes'),
      cli.shell(`touch ${project.scene}/escaped`),
      'Done.',
    );
    await (await addJob(machine, 'sow', { body: 'Sow marigolds.' }, project)).fire();
    expect(model.requests[0]).toContain('Sow marigolds.');
    expect(
      [`${project.root}/crop.txt`, `${project.scene}/escaped`].map((file) => fs.existsSync(file)),
    ).toEqual([true, false]);
  });

  if (name === 'claude') {
    test('the Stop hook holds a promise until the agent has registered it over MCP', async () => {
      const project = projectOf([{}]);
      await machine.json(['hook', 'install']);
      const promise = 'I will report on the harvest by Friday.';
      model.willAnswer(
        promise,
        ['mcp__kept__commitment_add', { text: 'Send the figures', checkInAt: 'in 3 days' }],
        promise,
      );
      const args = [
        '-p',
        'Look at the garden.',
        '--permission-mode',
        'dontAsk',
        '--allowedTools',
        'mcp__kept__commitment_add',
      ];
      const session = promisify(execFile)('claude', args, { cwd: project.root, env: machine.env });
      session.child.stdin.end();
      await session;
      await machine.json(['hook', 'uninstall']);

      expect(model.requests).toHaveLength(3);
      expect(model.requests[1]).toContain('no commitment exists');
      await eventually(
        async () => (await machine.json(['commitment', 'list']))[0]?.text === 'Send the figures',
      );
      expect(
        (await machine.json(['decisions'])).points.find(({ name }) => name === 'stop-gate'),
      ).toMatchObject({ right: 1, wrong: 0 });
    });

    test('it can judge an unclear stop', async () => {
      const project = projectOf([{}]);
      const transcript = path.join(project.scene, 'transcript.jsonl');
      fs.writeFileSync(
        transcript,
        JSON.stringify({ type: 'user', message: { content: 'Implement plan.md' } }),
      );
      machine.configure({ stopGate: { judge: 'claude' } });
      model.willAnswer('VERDICT: {"verdict": "continue", "cites": ["open-tasks"]}');
      const input = JSON.stringify({
        session_id: 'judged',
        transcript_path: transcript,
        cwd: project.root,
        last_assistant_message: 'So far, so good.',
      });
      expect(JSON.parse((await machine.kept(['hook', 'stop'], { input })).stdout).decision).toBe(
        'block',
      );
    });

    test('a job with a tool list has no other tools', async () => {
      const project = projectOf([{}]);
      model.willAnswer(
        cli.write('written', ''),
        cli.shell('touch touched'),
        cli.shell('mkdir made'),
        'Done.',
      );
      await (
        await addJob(
          machine,
          'listed',
          { body: 'Sow.', toolAllowlist: 'Read, Bash(mkdir:*)' },
          project,
        )
      ).fire();
      expect(
        ['written', 'touched', 'made'].filter((file) =>
          fs.existsSync(path.join(project.root, file)),
        ),
      ).toEqual(['made']);
    });
  }

  test('with full access it can write outside', async () => {
    const project = projectOf([{}], { permissions: { access: 'full' } });
    model.willAnswer(
      cli.write('crop.txt', 'tomatoes'),
      cli.shell(`echo x > ${project.scene}/outside`),
      'Done.',
    );
    expect((await project.run()).permissions).toEqual([expect.stringContaining('full access')]);
    expect(project.marks('outside')).toEqual(['x']);
  });

  test('a 401 stops the run with the remedy, after one start', async () => {
    const project = projectOf([{}, {}], { parallel: 1 });
    model.willFail({
      status: 401,
      error: { type: 'authentication_error', message: 'Bad credentials' },
    });
    const run = await project.run(1);
    expect(statesOf(run)).toEqual(['agent-auth', 'agent-auth']);
    expect(run.tasks[0].detail).toContain(`Log in with "${name}`);
    expect((await project.json(['logs', 'plan.md'])).filter((entry) => entry.cli)).toHaveLength(1);
  });

  test('a usage limit is waited for, at no cost of a try', async () => {
    const project = projectOf([{}], { retry: { infra: ['1h'] } });
    model.willFail(cli.limit);
    await project.start();
    await eventually(
      async () => (await project.show()).tasks[0].step?.startsWith('at a usage limit'),
      200_000,
    );

    model.willAnswer(cli.write('crop.txt', 'tomatoes'), 'Done.');
    await project.json(['retry', 'plan.md', '1']);
    expect((await project.json(['watch', 'plan.md'])).tasks[0].rungs).toEqual({ 'usage-limit': 1 });
  });

  // The other two ride out an outage by themselves for many minutes.
  if (name === 'claude' || name === 'codex') {
    test('an outage of its service is retried as one', async () => {
      model.willFail({ status: 500, error: { type: 'api_error', message: 'It broke' } });
      const project = projectOf([{}], { retry: { infra: ['1h'] } });
      await project.start();
      const rungs = await eventually(
        async () => Object.keys((await project.show()).tasks[0].rungs).join(),
        200_000,
      );
      await project.json(['cancel', 'plan.md']);
      expect(rungs).toBe('reconnect');
    });
  }

  test('after a power cut in the middle of a command it resumes its session', async () => {
    const project = projectOf([{ text: 'Sow marigolds.' }]);
    const pause = project.script('pause', 'touch paused; sleep 600');
    project.commit({
      'kept.yaml': JSON.stringify({
        agent: { use: name, model: cli.model },
        gates: ['true'],
        permissions: { allow: [pause] },
      }),
    });
    model.willAnswer(
      cli.write('first-half.txt', 'sown'),
      cli.shell(pause),
      cli.write('crop.txt', 'x'),
      'Done.',
    );
    await project.start();
    // Not by git, which cannot list worktrees in the moment that it adds one.
    await eventually(
      () => fs.globSync('runs/*/worktrees/*/paused', { cwd: machine.home }).length > 0,
    );
    // There is a session to resume only once the CLI has stored it. Claude Code stores its tool
    // calls ahead of the conversation, so the prompt has to be there too.
    const stores = ['.claude', '.codex', '.gemini', '.local'];
    const isStored = (text) =>
      spawnSync('grep', ['-rqs', text, ...stores], { cwd: machine.folder }).status === 0;
    await eventually(() => ['first-half.txt', 'Sow marigolds'].every(isStored));
    await machine.cutPower();

    const run = await project.run();

    expect(project.filesOn()).toEqual(['crop.txt', 'first-half.txt', 'paused']);
    expect(model.requests[2].match(/Implement one task of a plan/g).length).toBeGreaterThanOrEqual(
      2,
    );
    expect(run.tasks[0].rungs).toEqual({});
  });

  test('as a reviewer it can read but not write, and its verdict is read', async () => {
    const project = new Project(machine, [{}], {
      settings: { parallel: 1, review: { use: name, model: cli.model } },
    });
    const verdict = 'Fine.\nVERDICT: {"findings": []}';
    model.willAnswer(cli.write('meddled.txt', 'x'), cli.shell('ls'), verdict, verdict);
    const run = await project.run();
    expect(run.review.findings).toEqual([]);
    expect(model.requests[2]).not.toMatch(/meddled\.txt\\+nplan\.md/);
    expect(model.requests[2]).toMatch(/1\.txt\\+nkept\.yaml\\+nplan\.md/);
  });
}
