// Cron has no windows seconds apart, so these tests give each job's real Schedule such times.
import { Client, Connection } from '@temporalio/client';
import { addJob } from '../support/jobs.js';
import { sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
machine.configure({ host: 'shed' });

/** Gives the last of the windows. */
async function setWindows(names, secondsAhead) {
  const { address } = await machine.json(['status']);
  const client = new Client({ connection: await Connection.connect({ address }) });
  const intervals = secondsAhead.map((seconds) => ({
    every: (Math.ceil(Date.now() / 1000) + seconds) * 1000,
  }));
  for (const name of names) {
    const handle = client.schedule.getHandle(`job-${name}@shed`);
    await handle.update((known) => ({ ...known, spec: { intervals } }));
    await eventually(async () => (await handle.describe()).spec.intervals?.length);
  }
  await client.connection.close();
  return intervals.at(-1).every;
}

const show = (name) => machine.json(['job', 'show', name]);

test('after the server has been down, a job catches up once, unless it says never or was not due', async () => {
  const project = new Project(machine, ['Sow']);
  const jobs = { once: {}, never: { catchUp: 'never' }, paused: {}, distant: {} };
  for (const [name, keys] of Object.entries(jobs))
    await addJob(machine, name, { run: `mark fired ${name}`, ...keys }, project);
  const last = await setWindows(['once', 'never', 'paused'], [2, 3, 4]);
  await machine.cutPower();
  expect(project.marks('fired')).toEqual([]);

  await eventually(() => Date.now() > last + 10_500);
  await machine.json(['job', 'pause', 'paused']);
  await eventually(async () => (await show('once')).last?.outcome === 'succeeded');
  expect([await show('once'), await show('never')]).toMatchObject([
    { overlaps: 2 },
    { last: null },
  ]);
  await machine.cutPower();
  await machine.json(['job', 'run', 'once']);
  expect(project.marks('fired')).toEqual(['once', 'once']);
});

test('a firing that outlasts a stopped server is not overlapped by the windows since, and those show', async () => {
  const project = await addJob(machine, 'long', { run: 'mark started; await go' });
  const last = await setWindows(['long'], [1, 4, 5]);
  await project.marked('started');
  await machine.json(['down']);
  await eventually(() => Date.now() > last);
  await eventually(async () => (await show('long')).overlaps === 2);
  project.mark('go');
  await eventually(async () => (await show('long')).last.outcome === 'succeeded');
  expect(project.marks('started')).toHaveLength(1);
  expect((await machine.kept(['job', 'list'])).stdout).toMatch(/long .*2 for overlap/);
});

test('a firing that a power cut ends is a failure and does not start again, but a window after it is caught up', async () => {
  const project = await addJob(machine, 'cut', {
    run: 'mark started; [ $(count started) -gt 1 ] || await never',
  });
  const last = await setWindows(['cut'], [1, 4, 5]);
  await project.marked('started');
  await machine.cutPower();
  await eventually(() => Date.now() > last + 2000);
  await eventually(async () =>
    (await show('cut')).firings.some(({ outcome }) => outcome === 'succeeded'),
  );
  const worked = (await show('cut')).firings.filter(({ outcome }) => outcome !== 'skipped');
  expect([worked.map(({ outcome }) => outcome), project.marks('started').length]).toEqual([
    ['succeeded', 'failed'],
    2,
  ]);
});
