// What the service costs, and how it takes abuse.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { chainOf } from '../test/support/plans.js';
import { Project } from '../test/support/project.js';
import { eventually } from '../test/support/wait.js';
import { cpuSeconds, median, megabytes, PARTS, seconds } from './measure.js';

export async function idle(machine, show) {
  await new Project(machine, chainOf(3)).run();
  await sleep(30_000);
  const before = cpuSeconds(machine);
  const time = await seconds(() => sleep(60_000));
  show('share of a core', (100 * (cpuSeconds(machine) - before)) / time, '%', { atMost: 1 });
  show('memory', megabytes(machine), 'MB', { atMost: 450 });
  for (const part of PARTS) show(`of that, the ${part}`, megabytes(machine, [part]), 'MB');
}

export async function flood(machine, show) {
  const peaks = [];
  for (const bytes of [1e8, 1e9]) {
    const project = new Project(machine, [{}])
      .when('1.implement', 'touch bug')
      .when('1.fix', 'rm bug')
      .when('gate', `[ ! -e bug ] || yes "compiling one more module" | head -c ${bytes}`);
    show(
      `a red gate that prints ${bytes / 1e6} MB, and its fix`,
      await seconds(() => project.run()),
      's',
    );
    peaks.push(megabytes(machine, ['worker'], 'VmHWM'));
  }
  show("the worker's peak, the second ÷ the first", peaks[1] / peaks[0], '×', { atMost: 1.1 });
}

export async function recovery(machine, show) {
  const project = new Project(machine, chainOf(600));
  await project.start();
  const delays = [];
  for (let kill = 0; kill < 21; kill++) {
    await sleep(300 + 137 * (kill % 7));
    await machine.signal([['worker'], ['server'], PARTS][kill % 3]);
    await machine.json(['up']);
    const readyAt = fs.statSync(`${machine.home}/service/state.json`).mtimeMs;
    const before = project.turns().length;
    await eventually(() => project.turns().length > before);
    delays.push((Date.now() - readyAt) / 1000);
  }
  await project.json(['cancel', 'plan.md']);
  show('ready again to the next agent, median of 21 kills', median(delays), 's');
  show('the worst of them', Math.max(...delays), 's');
}
