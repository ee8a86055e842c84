import fs from 'node:fs';
import path from 'node:path';
import { sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { freshReceivers, NEVER } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const receiver = freshReceivers();
const inMs = (ms) => new Date(Date.now() + ms).toISOString();
const slackAt = ({ url }) => ({ type: 'slack', api: url, token: 'xoxb-made-up', channel: 'C1' });
let api, ops;

function configure(topics = {}, reminders = {}) {
  machine.configure({
    timezone: 'utc',
    topics: { ops: ops.topic, ...topics },
    reminders: { retry: ['20ms'], ...reminders },
  });
}

const add = async (fields) =>
  (await api('POST /commitments', { text: 'Prune', checkInAt: 'now', topic: 'ops', ...fields }))
    .body;
const show = async ({ id }) => (await api(`GET /commitments/${id}`)).body;
const until = (commitment, field) =>
  eventually(() => show(commitment).then((found) => found[field] && found));
const pass = async () => (await api('POST /commitments/check-in-reminder/pass')).body;

beforeAll(async () => {
  api = await machine.api();
});
beforeEach(async () => {
  ops = await receiver();
  configure();
});
afterEach(async () => {
  await eventually(async () => {
    const { body } = await api('GET /commitments?open=true');
    await Promise.all(body.map(({ id }) => api(`POST /commitments/${id}/withdraw`)));
    return body.length === 0;
  });
});

test('a reminder is never early, quotes the promise, and a late one says when it was due', async () => {
  const timely = await add({ checkInAt: inMs(700) });
  await add({ checkInAt: '2026-01-02T17:00:00Z' });
  expect(await until(timely, 'checkInReminderSentAt')).toMatchObject({
    status: 'pending',
    checkInReminderAttempts: 1,
  });
  await ops.received(2);

  const request = ops.requests.find(({ body }) => body.commitmentId === timely.id);
  expect(request.at).toBeGreaterThanOrEqual(Date.parse(timely.checkInAt));
  expect(request.body.text).toMatch(
    new RegExp(`^Reminder[^]*“Prune”[^]*kept commitment deliver ${timely.id}`),
  );
  expect(ops.texts()).toContainEqual(
    expect.stringMatching(/^Late.*It was due Fri 2026-01-02 17:00 \(UTC\)/),
  );
});

test('five failures are loud, and a resend goes to the topic as it is set now', async () => {
  ops.answer = () => [500];
  const commitment = await until(await add(), 'checkInReminderFailedAt');
  expect(commitment).toMatchObject({
    checkInReminderAttempts: 5,
    checkInReminderSentAt: null,
    checkInReminderError: 'HTTP 500',
  });
  expect(ops.requests.map(({ headers }) => headers['webhook-id'])).toEqual(
    Array(5).fill(ops.requests[0].body.id),
  );
  await eventually(async () =>
    (await machine.json(['status'])).attention.join().includes(`resend ${commitment.id}`),
  );
  expect(await machine.json(['inbox'])).toMatchObject([
    { kind: 'undelivered', commitmentId: commitment.id },
  ]);
  await add({ checkInAt: '2020-01-01', topic: 'inbox' });
  await eventually(async () => (await api('GET /commitments?open=true')).body.length === 2);
  expect((await machine.json(['commitment', 'list']))[0].id).toBe(commitment.id);

  const mended = await receiver();
  configure({ ops: mended.topic });
  await machine.json(['commitment', 'resend', commitment.id]);
  expect(await until(commitment, 'checkInReminderSentAt')).toMatchObject({
    checkInReminderAttempts: 1,
    checkInReminderFailedAt: null,
  });
  expect(mended.requests[0].body.id).not.toBe(ops.requests[0].body.id);
});

test('Retry-After is honoured, also by a pass, and costs no attempt', async () => {
  ops.answer = () => (ops.requests.length === 1 ? [429, {}, { 'retry-after': '2' }] : [200]);
  const commitment = await until(await add(), 'checkInReminderError');
  await pass();
  expect(await until(commitment, 'checkInReminderSentAt')).toMatchObject({
    checkInReminderAttempts: 1,
  });
  expect(ops.requests[1].at - ops.requests[0].at).toBeGreaterThanOrEqual(2000);
});

test('a topic that hangs delays no other', async () => {
  const dead = await receiver();
  dead.answer = () => NEVER;
  configure({ dead: slackAt(dead) });
  await Promise.all(Array.from({ length: 3 }, () => add({ topic: 'dead' })));
  await dead.received();

  await until(await add(), 'checkInReminderSentAt');
  expect(dead.requests).toHaveLength(1);
  dead.close();
});

test('a backlog goes at its service’s pace, less what is withdrawn', async () => {
  const chat = await receiver();
  // Nothing else goes to the chat until it has answered the first.
  const answer = Promise.withResolvers();
  chat.answer = () => answer.promise;
  configure({ chat: slackAt(chat) });
  await add({ topic: 'chat', text: 'first' });
  await chat.received();
  const backlog = [];
  for (const text of ['a', 'b', 'withdrawn', 'c']) backlog.push(await add({ topic: 'chat', text }));
  await api(`POST /commitments/${backlog[2].id}/withdraw`);
  answer.resolve([200, { ok: true }]);

  await chat.received(4);
  expect(chat.texts().join()).not.toContain('“withdrawn”');
  expect(chat.requests[3].at - chat.requests[1].at).toBeGreaterThan(1500);
});

test('withdrawing waits for a send that is under way, and none follows', async () => {
  let fail;
  ops.answer = () => new Promise((resolve) => (fail = () => resolve([500])));
  const commitment = await add();
  await ops.received();
  expect(await show(commitment)).toMatchObject({
    checkInReminderAttempts: 1,
    checkInReminderSentAt: null,
  });
  const withdrawing = api(`POST /commitments/${commitment.id}/withdraw`);
  await until(commitment, 'closedAt');
  fail();
  await withdrawing;
  await machine.temporal('workflow', 'result', '--workflow-id', commitment.id);
  expect(ops.requests).toHaveLength(1);
});

test('nudges stop at ten, leave the reminder alone, and keep quiet hours', async () => {
  const hour = new Date().getUTCHours();
  const hushed = await receiver();
  configure({ hushed: { ...hushed.topic, quiet: `${hour}:00 - ${(hour + 2) % 24}:00` } });
  await add({ topic: 'hushed', every: '100ms', checkInAt: 'in 1 second' });
  const commitment = await add({ every: '100ms', checkInAt: 'in 1 year' });
  await eventually(async () => (await show(commitment)).nudges === 10);

  await api(`PATCH /commitments/${commitment.id}`, { checkInAt: inMs(400) });
  await Promise.all([until(commitment, 'checkInReminderSentAt'), hushed.received()]);
  expect(ops.requests.map(({ body }) => body.kind)).toEqual([
    ...Array(10).fill('nudge'),
    'reminder',
  ]);
  expect(hushed.requests.map(({ body }) => body.kind)).toEqual(['reminder']);
});

test('a dry run sends, counts and stamps nothing, and the reminder goes once it ends', async () => {
  configure({}, { dryRun: true });
  const commitment = await add({ every: '100ms' });
  await eventually(async () => (await pass()).wouldSend === 1);
  expect([await show(commitment), ops.requests]).toMatchObject([
    { checkInReminderAttempts: 0, nudges: 0 },
    [],
  ]);
  configure();
  expect(await until(commitment, 'checkInReminderSentAt')).toMatchObject({
    checkInReminderAttempts: 1,
  });
});

test('a pass makes the next attempt of 25 at most, and racing passes send none twice', async () => {
  configure({}, { retry: ['1h'] });
  ops.answer = () => [500];
  const all = await Promise.all(Array.from({ length: 27 }, () => add()));
  await eventually(
    async () =>
      (await api('GET /commitments/check-in-reminder')).body.pending.filter(
        (found) => found.checkInReminderError,
      ).length === 27,
  );
  ops.answer = () => [200];
  expect(await pass()).toMatchObject({ due: 27, sent: 25, capped: 2 });
  await eventually(async () =>
    (await Promise.all([pass(), pass(), pass()])).every(({ due }) => due === 0),
  );
  expect(
    ops.requests
      .slice(27)
      .map(({ body }) => body.commitmentId)
      .sort(),
  ).toEqual(all.map(({ id }) => id).sort());
});

test('a broken config.yaml makes a reminder wait, and a secret from the shell stays out of history and logs', async () => {
  const topics = { ops: { type: 'webhook', url: `${ops.url}/\${HOOK}` } };
  configure(topics);
  // While the file is broken, the worker goes by the waits that it has read last.
  expect((await api('GET /topics')).status).toBe(200);
  ops.answer = ({ url }) => (ops.requests.length === 1 ? [400, `No ${url}`] : [200]);
  const { id } = await machine.json(
    ['commitment', 'add', 'Prune', '--at', 'in 1 second', '--topic', 'ops'],
    { env: { HOOK: 'planted-secret' } },
  );
  fs.writeFileSync(path.join(machine.home, 'config.yaml'), 'topics: [');
  expect(await until({ id }, 'checkInReminderError')).toMatchObject({ checkInReminderAttempts: 0 });
  expect((await machine.json(['status'])).attention.join()).toContain('config.yaml:1');

  await machine.json(['commitment', 'list']);
  configure(topics);
  await until({ id }, 'checkInReminderSentAt');
  expect(ops.requests[1].url).toBe('/planted-secret');
  expect(machine.filesWith('planted-secret').map((name) => path.basename(name))).toEqual([
    'variables.json',
  ]);
});

test('a run tells its topic of a question, a long wait and its end, and its check-in tells the truth', async () => {
  const project = new Project(machine, ['Sow', 'Water'], {
    settings: { topic: 'ops', retry: { infra: ['1h'] } },
  })
    .when('1.implement', '[ -e "$SCENE/rain" ] || { echo "KEPT: blocked Which seeds?"; exit 0; }')
    .when(
      'gate',
      '[ "$KEPT_TASK_ID" != 2 -o -e "$SCENE/rain" ] || { echo FAILCLASS=infra; exit 1; }',
    );
  const heard = (pattern) => eventually(() => ops.texts().find((text) => pattern.test(text)));
  expect((await project.kept('run', 'plan.md', '--check-in', '03/04')).code).toBe(2);
  await project.json(['run', 'plan.md', '--detach', '--check-in', 'now']);
  await Promise.all(
    [
      /^Reminder[^]*is still running/,
      /has a question:\n\nWhich seeds\?/,
      /Task 2.*waiting to retry/,
    ].map(heard),
  );
  await project.json(['cancel', 'plan.md']);
  await heard(/^The run .* was cancelled: 0 of 2/);

  const commitment = {
    id: ops.requests.find(({ body }) => body.kind === 'reminder').body.commitmentId,
  };
  await api(`POST /commitments/${commitment.id}/resend`);
  await heard(/[Rr]eminder[^]*was cancelled/);
  project.mark('rain');
  await project.run();
  await heard(/has succeeded: 2 of 2/);
  expect(await until(commitment, 'closedAt')).toMatchObject({ status: 'delivered' });
  expect(ops.requests).toHaveLength(6);
});
