// Random graphs under random kills. KEPT_TEST_SEED picks them, and KEPT_TEST_KILLS says how many.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { freshMachines } from '../support/machine.js';
import { BUG, headlineOf, Project } from '../support/project.js';

const KILLS = Number(process.env.KEPT_TEST_KILLS ?? 6);
const MAX_KILLS_PER_GRAPH = 8;
const newMachine = freshMachines();

const scenarios = fc.record({
  tasks: fc.array(
    fc.record({
      blockers: fc.array(fc.nat(), { maxLength: 2 }),
      seconds: fc.constantFrom(0, 0.1, 0.5, 1.5),
      trouble: fc.constantFrom('none', 'none', 'bug', 'outage', 'conflict'),
    }),
    { minLength: 6, maxLength: 12 },
  ),
  kills: fc.array(
    fc.record({
      afterMs: fc.integer({ min: 0, max: 2500 }),
      victim: fc.constantFrom(
        'worker',
        'worker',
        'server',
        'supervisor',
        'service',
        'machine',
        'command',
      ),
    }),
    { minLength: MAX_KILLS_PER_GRAPH, maxLength: MAX_KILLS_PER_GRAPH },
  ),
});

function projectFor(machine, tasks) {
  const plan = tasks.map(({ blockers }, index) => ({
    after: index > 0 ? [...new Set(blockers.map((n) => 1 + (n % index)))] : [],
  }));
  const project = new Project(machine, plan, {
    settings: { setup: 'sleep 0.1', retry: { infra: ['50ms', '50ms'] } },
  });
  project.when(
    'gate',
    `sleep 0.1
     if [ -e "flaky-$KEPT_TASK_ID" ] && [ ! -e "$SCENE/outage-$KEPT_TASK_ID" ]; then mark "outage-$KEPT_TASK_ID"; echo FAILCLASS=infra; exit 1; fi
     if ls bug-* >/dev/null 2>&1; then echo "${BUG}"; exit 1; fi
     git diff --quiet HEAD && mark green "$(git rev-parse 'HEAD^{tree}')"`,
  );

  tasks.forEach(({ seconds, trouble }, index) => {
    const id = index + 1;
    const watch = `
      for pid in $(cat "$SCENE/pids-${id}" 2>/dev/null); do
        ps -o state= -o args= -p $pid | grep -v '^Z' | grep -q "$SCENE/agent.sh" && mark faults "task ${id} ran twice at once"
      done
      mark pids-${id} $$
      git log --format=%B refs/kept/plan/head | grep -qx 'Kept-Task: ${id}' && mark faults "task ${id} ran after it had landed"`;
    const mischief =
      { bug: `touch bug-${id}`, outage: `touch flaky-${id}`, conflict: `echo ${id} >> shared` }[
        trouble
      ] ?? '';
    project.when(
      `${id}.implement`,
      `${watch}\necho x >> starts-${id}; mark started-${id}; ${mischief}\nsleep ${seconds}`,
    );
    project.when(`${id}.fix`, `${watch}\nsleep 0.2; rm -f bug-${id}`);
    project.when(
      `${id}.resolve`,
      `${watch}\ngrep -x '[0-9]*' shared > "$SCENE/merged-${id}"; mv "$SCENE/merged-${id}" shared`,
    );
  });
  return project;
}

/** Runs the plan to its end as a user would, typing the same command again whenever it has been killed. */
async function runUnderFire(machine, project, kills) {
  const done = { kills: 0, powerCuts: 0 };
  await machine.json(['up']);
  let command = project.kept('run', 'plan.md', '--json');

  for (const { afterMs, victim } of kills) {
    if (await Promise.race([command, sleep(afterMs)])) break;
    if (victim === 'command' || victim === 'machine') command.child.kill('SIGKILL');
    if (victim === 'machine') {
      await machine.cutPower();
      done.powerCuts++;
    }
    const parts = { service: ['supervisor', 'worker', 'server'], command: [], machine: [] }[
      victim
    ] ?? [victim];
    if ((await machine.signal(parts)) > 0 || parts.length === 0) done.kills++;
    if (command.child.killed) command = project.kept('run', 'plan.md', '--json');
  }
  return { ...done, result: await command };
}

function expectPromisesKept(machine, project, tasks, { result, powerCuts }) {
  expect(result).toMatchObject({ code: 0 });
  const run = JSON.parse(result.stdout);
  const ids = tasks.map((_, index) => String(index + 1));

  expect(project.marks('faults')).toEqual([]);
  expect(project.landedIds().sort()).toEqual([...ids].sort());
  expect(project.marks('green')).toEqual(
    expect.arrayContaining(project.git('log', '--format=%T', 'main..kept/plan').split('\n')),
  );
  for (const [index, id] of ids.entries()) {
    const starts = project.marks(`started-${id}`).length;
    expect(starts).toBeLessThanOrEqual(1 + powerCuts);
    expect(project.git('show', `kept/plan:starts-${id}`).split('\n').length).toBeGreaterThanOrEqual(
      starts,
    );
    if (tasks[index].trouble !== 'bug') expect(project.turns()).not.toContain(`${id}.fix`);
    if (tasks[index].trouble === 'conflict')
      expect(project.git('show', 'kept/plan:shared').split('\n')).toContain(id);
  }
  expect(headlineOf(run)).toBe('# Garden: succeeded');
  expect([
    project.git('status', '--porcelain'),
    project.git('rev-list', '--count', 'main'),
  ]).toEqual(['', '1']);
  expect([machine.steps(), project.worktreeCount()]).toEqual([[], 1]);
}

test(
  `no task is lost or run twice, and no process is left over, in ${KILLS} kills`,
  async () => {
    const totals = { graphs: 0, tasks: 0, kills: 0, powerCuts: 0 };
    for (const { tasks, kills } of await fc.sample(fc.noBias(scenarios), { numRuns: KILLS * 2 })) {
      if (totals.kills >= KILLS) break;
      const machine = newMachine();
      const project = projectFor(machine, tasks);
      const outcome = await runUnderFire(machine, project, kills.slice(0, KILLS - totals.kills));
      try {
        expectPromisesKept(machine, project, tasks, outcome);
      } catch (error) {
        const log = fs.readFileSync(path.join(machine.home, 'service/worker.log'), 'utf8');
        console.error(JSON.stringify({ tasks, kills }), outcome.result, log.slice(-4000));
        throw error;
      }
      await machine.json(['down']);
      expect(machine.processes()).toEqual([]);

      totals.graphs++;
      totals.tasks += tasks.length;
      totals.kills += outcome.kills;
      totals.powerCuts += outcome.powerCuts;
    }
    process.stderr.write(`Random kills: ${JSON.stringify(totals)}\n`);
    expect(totals.kills).toBe(KILLS);
  },
  60_000 + KILLS * 30_000,
);
