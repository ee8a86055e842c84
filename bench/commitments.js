import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { chainOf } from '../test/support/plans.js';
import { Project } from '../test/support/project.js';
import { Receiver } from '../test/support/receiver.js';
import { eventually } from '../test/support/wait.js';
import { timeFaces } from './clients.js';
import { median, medianOf, megabytes, PARTS, seconds } from './measure.js';

async function addMany(machine, count, terms) {
  const api = await machine.api();
  await pLimit(8).map(Array(count).keys(), async (number) => {
    const { status, body } = await api('POST /commitments', { text: `Bed ${number}`, ...terms });
    if (status !== 201) throw new Error(body.error);
  });
}

/** How late the last of so many reminders is, all due at one instant. */
async function lateness(machine, count) {
  const receiver = await Receiver.start();
  try {
    machine.configure({ topics: { beds: receiver.topic } });
    const due = Date.now() + 2000 + count * 40;
    await addMany(machine, count, { checkInAt: new Date(due).toISOString(), topic: 'beds' });
    if (Date.now() > due) throw new Error('They fell due while they were being added.');
    await eventually(() => receiver.requests.length >= count, 180_000);
    if (receiver.requests[0].at < due) throw new Error('A reminder came early.');
    return (receiver.requests.at(-1).at - due) / 1000;
  } finally {
    receiver.close();
  }
}

export async function reminders(machine, show) {
  const one = await medianOf(5, () => lateness(machine, 1));
  show('one reminder is late by', 1000 * one, 'ms', { atMost: 250 });
  show('the last of 1,000 due at once', await lateness(machine, 1000), 's', { atMost: 15 });
}

/** Ten reminders fall due while a chain of instant tasks keeps the cores busy. */
export async function busy(machine, show) {
  const receiver = await Receiver.start();
  try {
    machine.configure({ topics: { beds: receiver.topic } });
    const project = new Project(machine, chainOf(100));
    const first = Date.now() + 2500;
    const dues = Array.from({ length: 10 }, (_, index) => first + index * 600);
    for (const due of dues)
      await addMany(machine, 1, { checkInAt: new Date(due).toISOString(), topic: 'beds' });
    await project.run();
    if (receiver.requests.length < dues.length) throw new Error('The run was over too soon.');
    const delays = receiver.requests.map(({ at }, index) => at - dues[index]);
    show('a reminder beside a busy run, median', median(delays), 'ms');
    show('the latest of ten', Math.max(...delays), 'ms', { atMost: 250 });
  } finally {
    receiver.close();
  }
}

export async function sleeping(machine, show) {
  const time = await seconds(() => addMany(machine, 10_000, { checkInAt: 'in 30 days' }));
  show('adding each of 10,000 over HTTP', time / 10, 'ms');
  await sleep(3000);
  show('memory of the whole service', megabytes(machine), 'MB', { atMost: 1000 });
  for (const part of PARTS) show(`of that, the ${part}`, megabytes(machine, [part]), 'MB');
  await timeFaces(machine, show, { list: 3000, add: 400, status: 400 });
}
