import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { ROOT, sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const bin = path.join(machine.folder, 'bin');

beforeAll(() => {
  fs.mkdirSync(bin);
  fs.symlinkSync(machine.launcher, path.join(bin, 'kept'));
  fs.symlinkSync(machine.env.KEPT_TEMPORAL_CLI, path.join(bin, 'temporal'));
});

/** Runs a program in the project, with `kept` and `temporal` on PATH. */
async function runIn(project, program, ...args) {
  const env = { ...machine.env, PATH: [bin, machine.env.PATH].join(path.delimiter) };
  return (await promisify(execFile)(program, args, { cwd: project.root, env })).stdout;
}

test('run-plan.js runs a plan through the package', async () => {
  const project = new Project(machine, [{}]);
  const script = path.join(ROOT, 'examples/run-plan.js');
  expect(await runIn(project, process.execPath, script, 'plan.md')).toContain('succeeded');
  expect(project.landedIds()).toEqual(['1']);
});

describe('temporal.sh', () => {
  const script = path.join(ROOT, 'examples/temporal.sh');

  test('starts, inspects, pauses and resumes a run', async () => {
    const project = new Project(machine, [{}]).when('1.implement', 'mark begun; await go');
    await project.json(['trust']);
    await runIn(project, script, 'start', 'plan.md');
    await project.marked('begun');

    await runIn(project, script, 'pause');
    // The list of workflows lags behind them.
    const seen = await eventually(async () =>
      /Running +example +planRun[^]*/.exec(await runIn(project, script, 'inspect')),
    );
    expect(seen[0]).toContain('"status":"paused"');
    await runIn(project, script, 'resume');
    expect((await project.show()).state).toBe('running');

    project.mark('go');
    expect(await runIn(project, script, 'wait')).toContain('1 of 1 task landed');
    expect(project.landedIds()).toEqual(['1']);
  });

  test('schedules a plan for 02:00 UTC, and takes that back', async () => {
    const project = new Project(machine, [{}]);
    const exports = await machine.json(['env']);
    const schedule = (...args) =>
      machine.temporalAt(exports, 'schedule', ...args, '--schedule-id', 'nightly');
    const info = async () => JSON.parse(await schedule('describe', '--output', 'json')).info;
    await project.json(['trust']);
    await runIn(project, script, 'schedule', 'plan.md');
    expect((await info()).futureActionTimes[0]).toMatch(/T02:00:00Z$/);

    await schedule('trigger');
    const { startWorkflowResult } = await eventually(async () => (await info()).recentActions?.[0]);
    await machine.temporalAt(exports, 'workflow', 'result', '-w', startWorkflowResult.workflowId);
    expect(project.landedIds()).toEqual(['1']);

    await runIn(project, script, 'unschedule');
    await eventually(() => info().then(() => false, Boolean));
  });
});
