// Plan runs with a scripted agent. Times are those of the whole `kept run` command.
import fs from 'node:fs';
import path from 'node:path';
import { chainOf } from '../test/support/plans.js';
import { Project } from '../test/support/project.js';
import { lanes, lowerBound, randomGraph, SLOTS, UNEVEN } from './graphs.js';
import { median, medianOf, seconds } from './measure.js';
import { timeRalphy } from './ralphy.js';

const SEEDS = (process.env.KEPT_BENCH_SEEDS ?? '1,2,3').split(',').map(Number);

function timeKept(machine, graph, settings) {
  const project = new Project(machine, graph, { settings: { parallel: SLOTS, ...settings } });
  for (const [index, task] of graph.entries())
    if (task.seconds) project.when(`${index + 1}.implement`, `sleep ${task.seconds}`);
  return seconds(() => project.run());
}

async function msPerTask(machine, graph) {
  return (1000 * (await timeKept(machine, graph))) / graph.length;
}

export async function uneven(machine, show) {
  const time = await timeKept(machine, UNEVEN);
  show('kept ÷ the critical path of 30 s', time / lowerBound(UNEVEN), '×', { atMost: 1.05 });
  show('ralphy ÷ kept', (await timeRalphy(machine, UNEVEN)) / time, '×', { atLeast: 2 });
}

export async function random(machine, show) {
  const [overBound, overKept] = [[], []];
  for (const seed of SEEDS) {
    const graph = await randomGraph(seed);
    const time = await timeKept(machine, graph);
    overBound.push(time / lowerBound(graph));
    overKept.push((await timeRalphy(machine, graph)) / time);
    const name = `seed ${seed}, ${graph.length} tasks`;
    show(`${name}: kept ÷ the bound of ${lowerBound(graph)} s`, overBound.at(-1), '×');
    show(`${name}: ralphy ÷ kept`, overKept.at(-1), '×');
  }
  show('median of kept ÷ the bound', median(overBound), '×', { atMost: 1.15 });
  show('median of ralphy ÷ kept', median(overKept), '×');
}

export async function gated(machine, show) {
  const graph = Array(12).fill({ seconds: 3 });
  const time = await timeKept(machine, graph, { setup: 'sleep 2', gates: ['sleep 2'] });
  show('12 tasks of 3 s, with a set-up and a gate of 2 s', time, 's', { atMost: 20 });
}

export async function chain(machine, show) {
  const graph = chainOf(50).map((task) => ({ ...task, seconds: 0 }));
  show('each of 50 instant tasks', await msPerTask(machine, graph), 'ms', { atMost: 150 });
  show('the same for ralphy', (1000 * (await timeRalphy(machine, graph))) / graph.length, 'ms');
}

export async function scale(machine, show) {
  const small = await msPerTask(machine, lanes(50));
  show('each of 50 instant tasks, in four chains', small, 'ms');
  for (const count of [500, 2000]) {
    const ratio = (await msPerTask(machine, lanes(count))) / small;
    show(`each of ${count} ÷ each of 50`, ratio, '×', { atMost: 1.3 });
  }
}

/** Each agent notes when it starts, and each gate when it does. */
function withClock(machine, tasks, files) {
  const project = new Project(machine, tasks, { files });
  for (const id of tasks.keys()) project.when(`${id + 1}.implement`, `mark agent-${id + 1}`);
  project.when('gate', 'mark "gate-$KEPT_TASK_ID"');
  return { project, timeOf: (mark) => fs.statSync(path.join(project.scene, mark)).mtimeMs / 1000 };
}

export async function start(machine, show) {
  const untilAgent = async () => {
    const { project, timeOf } = withClock(machine, [{}]);
    const begun = Date.now() / 1000;
    await project.run();
    return timeOf('agent-1') - begun;
  };
  show('kept run to the first agent, warm', await medianOf(5, untilAgent), 's', { atMost: 0.5 });
  const cold = await medianOf(5, () => machine.json(['down']).then(untilAgent));
  show('the same with the service down', cold, 's', { atMost: 2.5 });
}

export async function repository(machine, show) {
  const files = Array.from({ length: 50_000 }, (_, n) => [`src/${n % 2000}/${n}.js`, `// ${n}\n`]);
  const { project, timeOf } = withClock(machine, chainOf(6), Object.fromEntries(files));
  const begun = Date.now() / 1000;
  await project.run();
  show('50,000 files: kept run to the first agent', timeOf('agent-1') - begun, 's');
  const ids = [2, 3, 4, 5, 6];
  const reuses = ids.map((id) => timeOf(`agent-${id}`) - timeOf(`gate-${id - 1}`));
  show('from a green gate to the next agent', median(reuses), 's', { atMost: 1 });
  const handovers = ids.map((id) => timeOf(`gate-${id}`) - timeOf(`agent-${id}`));
  show('from an agent to its gate', median(handovers), 's');
  show('from the final check to the end', Date.now() / 1000 - timeOf('gate-final'), 's');
}
