// With a script that stands in for Claude Code. test/agents drives the real CLIs.
import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { Project, reportOf, statesOf } from '../support/project.js';

const machine = sharedMachine();
const emit = (event) => `echo '${JSON.stringify(event)}'`;
const result = (fields) =>
  emit({
    type: 'result',
    usage: { input_tokens: 10, output_tokens: 1 },
    total_cost_usd: 1,
    ...fields,
  });
const WORK = 'echo grown > "$KEPT_TASK_ID.txt"';

/** A project with no `agent` setting, and a `claude` first on its PATH that runs `body`. */
function withClaude(tasks, body, settings) {
  const project = new Project(machine, tasks, { settings: { agent: undefined, ...settings } });
  const script = project.script(
    'claude',
    `[ "$1" != --version ] || exit 0
     cat > "$SCENE/latest.prompt"; mark starts "$*"
     ${emit({ type: 'system', subtype: 'init', session_id: 'session-1' })}
     ${body}`,
  );
  fs.writeFileSync(path.join(project.scene, 'claude'), `#!/bin/sh\nexec ${script} "$@"\n`, {
    mode: 0o755,
  });
  project.env.PATH = `${project.scene}${path.delimiter}${machine.env.PATH}`;
  return project;
}

test('the installed CLI is used, with the model of the flag or of the task, and its permissions and key are named', async () => {
  const project = withClaude(
    [{}, { after: [1], text: '**Model:** haiku' }],
    `${WORK}; ${result()}`,
  );
  project.env.ANTHROPIC_API_KEY = 'made-up';
  const { code, stderr } = await project.kept('run', 'plan.md', '--model', 'opus');
  expect(code).toBe(0);
  expect(project.marks('starts').map((args) => /--model (\w+)/.exec(args)[1])).toEqual([
    'opus',
    'haiku',
  ]);
  expect(stderr).toMatch(/Agent claude \(opus\): .*sandbox.*ANTHROPIC_API_KEY is set/);
});

test('exit 0 without a result is a crash', async () => {
  const run = await withClaude([{}], WORK).run(1);
  expect(run.tasks[0]).toMatchObject({
    reason: 'agent-failed',
    detail: expect.stringContaining('had not finished'),
  });
});

test('a CLI that stays alive after its result is ended, and its work lands', async () => {
  const project = withClaude([{}], `${WORK}; ${result()}; sleep 600`);
  expect((await project.run()).tasks[0].rungs).toEqual({});
  expect(machine.steps()).toEqual([]);
});

test('a nudge resumes the session, and an overlong context starts a fresh one', async () => {
  const project = withClaude(
    [{}],
    `case $(count starts | tr -d ' ') in
       1) ${result()} ;;
       2) ${result({ is_error: true, terminal_reason: 'prompt_too_long', total_cost_usd: 1.5 })} ;;
       *) ${WORK}; ${result({ total_cost_usd: 2 })} ;;
     esac`,
  );
  const run = await project.run();
  expect(project.marks('starts').map((args) => args.includes('--resume session-1'))).toEqual([
    false,
    true,
    false,
  ]);
  expect(run.usage).toEqual({ inputTokens: 30, outputTokens: 3, costUsd: 3.5 });
  expect(reportOf(run)).toContain('30 tokens in, 3 out, \\$3.50');
});

test('a spent budget stops new turns and keeps the work', async () => {
  const project = withClaude(
    chainOf(3),
    `${WORK}; [ "$KEPT_TASK_ID" != 2 ] || touch bug; ${result()}`,
    { budgetUsd: 1.5 },
  );
  const run = await project.run(1);
  expect(statesOf(run)).toEqual(['landed', 'budget', 'skipped']);
  expect(project.marks('starts')).toHaveLength(2);
  expect(project.filesOn(run.tasks[1].work)).toContain('2.txt');
});

test("no agent can push, stash or move the user's branches, though its own tests may use git freely", async () => {
  const project = new Project(machine, [{}]).when(
    '1.implement',
    `touch crop.txt; git add -A; git commit -qm Mine; touch more.txt
     for attempt in 'push --no-verify origin HEAD:refs/heads/x' 'stash -u' 'branch -f old HEAD' 'update-ref refs/kept/plan/head HEAD'; do
       git $attempt 2>&1 | grep -q 'kept does not let' || mark allowed "$attempt"
     done
     git init -q "$SCENE/fixture" && git -C "$SCENE/fixture" fetch -q "$PWD" HEAD && git -C "$SCENE/fixture" push -q "$SCENE/remote.git" FETCH_HEAD:refs/heads/fixture`,
  );
  project.git('branch', 'old');
  project.git('init', '--quiet', '--bare', path.join(project.scene, 'remote.git'));
  project.git('remote', 'add', 'origin', path.join(project.scene, 'remote.git'));
  await project.run();
  expect(project.marks('allowed')).toEqual([]);
  expect(project.git('ls-remote', 'origin')).toMatch(/^\w+\trefs\/heads\/fixture$/);
  expect(project.filesOn()).toEqual(['1.txt', 'crop.txt', 'more.txt']);
});

test("topics' secrets and kept's token reach no agent and no gate", async () => {
  const look = 'mark seen "[$CHAT_SECRET$KEPT_TOKEN$AUTH] $OTHER"';
  const project = new Project(machine, [{}]).when('1.implement', look).when('gate', look);
  Object.assign(project.env, {
    CHAT_SECRET: 'a',
    KEPT_TOKEN: 'b',
    AUTH: 'Bearer the-token',
    OTHER: 'passed',
  });
  await machine.json(['up']);
  fs.writeFileSync(
    path.join(machine.home, 'config.yaml'),
    'topics:\n  ops: {type: webhook, url: "http://127.0.0.1:1", secret: "${CHAT_SECRET}"}\n',
  );
  fs.writeFileSync(path.join(machine.home, 'token'), 'the-token\n');
  await project.run().finally(() => fs.rmSync(path.join(machine.home, 'config.yaml')));
  expect(new Set(project.marks('seen'))).toEqual(new Set(['[] passed']));
});

test("a repository's own prompt replaces kept's", async () => {
  const project = new Project(machine, ['Dig'], {
    files: { '.kept/prompts/implement.md': '\ufeffHouse rules first.\r\n{{> brief}}' },
  });
  await project.run();
  expect(project.prompt('1.implement')).toMatch(/^House rules first\.\n## The plan[^]*Task 1: Dig/);
});
