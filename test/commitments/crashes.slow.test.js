// The worker or the whole service is killed at each point around a send.
import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { freshReceivers, NEVER } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const receiver = freshReceivers();
let api, ops;

beforeEach(async () => {
  ops = await receiver();
  machine.configure({ topics: { ops: ops.topic }, reminders: { retry: ['20ms'] } });
  api = await machine.api();
});

const add = async (checkInAt = 'now') =>
  (await api('POST /commitments', { text: 'Prune', checkInAt, topic: 'ops' })).body;

async function restart() {
  await machine.cutPower();
  api = await machine.api();
}

function settled({ id }) {
  return eventually(async () => {
    const { body } = await api(`GET /commitments/${id}`);
    return (body.checkInReminderSentAt || body.checkInReminderFailedAt) && body;
  });
}

test('before the attempt: the reminder goes once, and one that is months away waits', async () => {
  await add('in 200 days');
  const commitment = await add('in 2 seconds');
  await machine.cutPower();
  await eventually(() => Date.now() > Date.parse(commitment.checkInAt));
  await restart();
  expect(await settled(commitment)).toMatchObject({
    checkInReminderAttempts: 1,
    checkInReminderFailedAt: null,
  });
  expect(ops.requests).toHaveLength(1);
});

test('between the count and the receipt: nothing is stamped, and the repeat has the same id', async () => {
  let accept;
  ops.answer = () => new Promise((resolve) => (accept = () => resolve([200])));
  const commitment = await add();
  await ops.received();
  // The provider answers, but the worker never hears.
  await machine.signal(['worker'], 'SIGSTOP');
  accept();
  await restart();
  await ops.received(2);
  expect((await api(`GET /commitments/${commitment.id}`)).body).toMatchObject({
    checkInReminderAttempts: 2,
    checkInReminderSentAt: null,
  });
  accept();
  expect(await settled(commitment)).toMatchObject({ checkInReminderFailedAt: null });
  expect(ops.requests[1].body.id).toBe(ops.requests[0].body.id);
});

test('between the receipt and the stamp of the last attempt: it is stamped, and not sent again', async () => {
  ops.answer = async () => {
    if (ops.requests.length < 5) return [500];
    await machine.signal(['server'], 'SIGSTOP');
    return [200];
  };
  const commitment = await add();
  await ops.received(5);
  await eventually(() =>
    fs.existsSync(path.join(machine.home, 'messages/receipts', ops.requests[0].body.id)),
  );
  await restart();
  expect(await settled(commitment)).toMatchObject({
    checkInReminderAttempts: 5,
    checkInReminderFailedAt: null,
  });
  await restart();
  expect([(await settled(commitment)).checkInReminderAttempts, ops.requests.length]).toEqual([
    5, 5,
  ]);
});

test('an orderly stop lets a send finish, so that it is not made again', async () => {
  ops.answer = () =>
    eventually(
      () => !JSON.parse(fs.readFileSync(path.join(machine.home, 'service/state.json'))).isReady,
    ).then(() => [200]);
  const commitment = await add();
  await ops.received();
  await machine.json(['down']);
  api = await machine.api();
  expect([(await settled(commitment)).checkInReminderAttempts, ops.requests.length]).toEqual([
    1, 1,
  ]);
});

test('in every attempt: a crash loop buys no sixth', async () => {
  ops.answer = () => machine.signal(['worker']).then(() => NEVER);
  const { id } = await add('in 1 second');
  await eventually(() => fs.existsSync(path.join(machine.home, 'inbox/new')));
  expect(await settled({ id })).toMatchObject({
    checkInReminderAttempts: 5,
    checkInReminderSentAt: null,
  });
  expect(ops.requests.length).toBeLessThanOrEqual(5);
});

test('with the worker frozen, status answers, and a commitment that is added meanwhile exists once', async () => {
  const listed = async (text) =>
    (await machine.json(['commitment', 'list'])).filter((one) => one.text === text);
  await machine.signal(['worker'], 'SIGSTOP');
  const adding = machine.json(['commitment', 'add', 'Mulch', '--at', 'in 3 days']);
  try {
    expect((await machine.json(['status'])).attention.join()).not.toContain('Cannot use Temporal');
    const query = "WorkflowType = 'commitment' AND KeptKind IS NULL";
    await eventually(async () =>
      (await machine.temporal('workflow', 'list', '--query', query)).includes('Running'),
    );
  } finally {
    await machine.signal(['worker'], 'SIGCONT');
  }
  const { id } = await adding;
  await eventually(async () => (await listed('Mulch')).length > 0);
  expect(await listed('Mulch')).toMatchObject([{ id, status: 'pending' }]);
});
