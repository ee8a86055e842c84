// Times plan runs, with a scripted agent, on a warm service: node bench/runs.js [name…]
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findTemporal } from '../dist/embedded/binary.js';
import { Machine } from '../test/support/machine.js';
import { chainOf } from '../test/support/plans.js';
import { Project } from '../test/support/project.js';
import { eventually } from '../test/support/wait.js';

const INSTANT = { agent: { command: 'echo grown > "$KEPT_TASK_ID.txt"' }, gates: ['true'] };

/** Four chains side by side. */
const lanes = (length) =>
  Array.from({ length }, (_, index) => ({ after: index >= 4 ? [index - 3] : [] }));

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function perTask(machine, tasks) {
  const project = new Project(machine, tasks, { settings: INSTANT });
  return `${Math.round((1000 * (await seconds(() => project.run()))) / tasks.length)} ms a task`;
}

function workerPeakMegabytes(machine) {
  const { worker } = JSON.parse(fs.readFileSync(`${machine.home}/service/state.json`, 'utf8'));
  return Math.round(
    /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${worker.pid}/status`, 'utf8'))[1] / 1024,
  );
}

const BENCHMARKS = {
  /** Each lane takes 30 s, and its long task is in a different place. */
  async uneven(machine) {
    const project = new Project(machine, lanes(16));
    for (let index = 0; index < 16; index++) {
      project.when(
        `${index + 1}.implement`,
        `sleep ${[2, 4, 8, 16][(index + Math.floor(index / 4)) % 4]}`,
      );
    }
    return `${((await seconds(() => project.run())) / 30).toFixed(2)} × the critical path`;
  },
  chain: (machine) => perTask(machine, chainOf(50)),
  small: (machine) => perTask(machine, lanes(50)),
  large: (machine) => perTask(machine, lanes(2000)),

  /** From the service being ready again until another agent starts, in a run of instant tasks. */
  async recovery(machine) {
    const project = new Project(machine, chainOf(400));
    await project.start();
    const delays = [];
    for (let kill = 0; kill < 21; kill++) {
      await sleep(300 + 137 * (kill % 7));
      await machine.signal([['worker'], ['server'], ['supervisor', 'worker', 'server']][kill % 3]);
      await machine.json(['up']);
      const readyAt = fs.statSync(`${machine.home}/service/state.json`).mtimeMs;
      const before = project.turns().length;
      await eventually(() => project.turns().length > before);
      delays.push((Date.now() - readyAt) / 1000);
    }
    await project.json(['cancel', 'plan.md']);
    if (process.env.BENCH_VERBOSE) console.log(delays);
    delays.sort((a, b) => a - b);
    return `median ${delays[10].toFixed(1)} s, worst ${delays.at(-1).toFixed(1)} s, of 21 kills`;
  },

  async flood(machine) {
    const project = new Project(machine, [{}])
      .when('1.implement', 'touch bug')
      .when('1.fix', 'rm bug');
    project.when(
      'gate',
      '[ ! -e bug ] || [ -e "$SCENE/flooded" ] || { mark flooded; yes "compiling one more module" | head -c 1000000000; }',
    );
    const before = workerPeakMegabytes(machine);
    const time = await seconds(() => project.run());
    return `${time.toFixed(1)} s for a gate that prints 1 GB; the worker's peak went from ${before} to ${workerPeakMegabytes(machine)} MB`;
  },
};

process.env.KEPT_TEMPORAL_CLI = await findTemporal(console.error);
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
for (const name of names) {
  const machine = new Machine();
  try {
    await machine.json(['up']);
    console.log(`${name}: ${await BENCHMARKS[name](machine)}`);
  } finally {
    await machine.dispose();
  }
}
