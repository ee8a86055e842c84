// Times kept against its targets, and beside a peer: npm run bench [-- name…]
import { execFileSync } from 'node:child_process';
import os from 'node:os';
import { findTemporal } from '../dist/embedded/binary.js';
import { Machine } from '../test/support/machine.js';
import * as commitments from './commitments.js';
import * as faces from './faces.js';
import { medianMs } from './measure.js';
import * as runs from './runs.js';
import * as service from './service.js';

const BENCHMARKS = { ...runs, ...commitments, ...faces, ...service };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHMARKS)}`);
  process.exit(2);
}

function show(what, value, unit, { atMost = Infinity, atLeast = -Infinity } = {}) {
  const isMet = value <= atMost && value >= atLeast;
  const target = atMost < Infinity ? `≤ ${atMost}` : atLeast > -Infinity && `≥ ${atLeast}`;
  const figure = `${value.toFixed(value >= 100 || unit === 'ms' ? 0 : 2).padStart(7)} ${unit}`;
  const verdict = target ? `${target}${isMet ? '' : '  MISSED'}` : '';
  console.log(`  ${what.padEnd(52)}${figure.padEnd(14)}${verdict}`.trimEnd());
  if (!isMet) process.exitCode = 1;
}

process.env.KEPT_TEMPORAL_CLI = await findTemporal(console.error);
console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}, Node ${process.version}`);
for (const name of names) {
  const machine = new Machine();
  try {
    // Shared cores change their pace, and this tells how fast they are just now.
    const yardstick = await medianMs(() =>
      execFileSync(process.execPath, ['--eval', '0'], { env: machine.env }),
    );
    console.log(`${name} (Node starts in ${yardstick.toFixed(0)} ms)`);
    await machine.json(['up']);
    await BENCHMARKS[name](machine, show);
  } finally {
    await machine.dispose();
  }
}
