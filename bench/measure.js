import fs from 'node:fs';

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** One after another. */
export async function medianOf(times, measure) {
  const values = [];
  while (values.length < times) values.push(await measure());
  return median(values);
}

export async function medianMs(work, times = 7) {
  return 1000 * (await medianOf(times, () => seconds(work)));
}

function procOf(machine, part, file) {
  return fs.readFileSync(`/proc/${machine.pids([part])[0]}/${file}`, 'utf8');
}

export const PARTS = ['supervisor', 'server', 'worker', 'spawner'];

/** Resident memory now, or with `VmHWM` at its peak. Linux only. */
export function megabytes(machine, parts = PARTS, field = 'VmRSS') {
  const pattern = new RegExp(`${field}:\\s*(\\d+)`);
  return parts.reduce(
    (sum, part) => sum + pattern.exec(procOf(machine, part, 'status'))[1] / 1024,
    0,
  );
}

/** The processor time of the whole service so far. Linux only. */
export function cpuSeconds(machine) {
  return PARTS.reduce((sum, part) => {
    const [user, system] = procOf(machine, part, 'stat').split(') ')[1].split(' ').slice(11);
    return sum + (Number(user) + Number(system)) / 100;
  }, 0);
}
