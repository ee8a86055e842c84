// Each stand-in answers as its service's documentation says. ntfy is the real server.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import envPaths from 'env-paths';
import getPort from 'get-port';
import { Webhook } from 'standardwebhooks';
import which from 'which';
import { Home } from '../../dist/storage/home.js';
import { Courier } from '../../dist/topics/courier.js';
import { sharedMachine } from '../support/machine.js';
import { freshReceivers, NEVER } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const receiver = freshReceivers();
const TOKEN = '123456:planted-token';
const NASTY = '@everyone <!channel> <@U1> *bold* [x](y) & `code` $(touch no)';
const LONG = `${'🍅<_'.repeat(20_000)} the end`;
let sends = 0;

function send(topic, text, id = `msg_${++sends}`) {
  machine.configure({ topics: { ops: topic } });
  fs.writeFileSync(path.join(machine.home, '.env'), `TOKEN=${TOKEN}\n`);
  return new Courier(new Home(machine.home)).send({ id, topic: 'ops', kind: 'reminder', text });
}

const SERVICES = {
  telegram: {
    topic: (url) => ({ type: 'Telegram', api: url, token: '${TOKEN}', chat: -100123, thread: 7 }),
    accept: ({ body }) => (body.text.length > 4096 ? [400, { ok: false }] : [200, { ok: true }]),
    refusal: [200, { ok: false, description: `Unauthorized: ${TOKEN}` }],
    limit: [429, { ok: false, parameters: { retry_after: 60 } }],
    request: {
      url: `/bot${TOKEN}/sendMessage`,
      body: {
        chat_id: '-100123',
        message_thread_id: 7,
        text: expect.stringContaining('@\u2060everyone'),
      },
    },
  },
  slack: {
    topic: (url) => ({
      type: 'slack',
      api: url,
      token: '${TOKEN}',
      channel: 'C1',
      thread: '17.000100',
    }),
    accept: ({ body }) => [200, { ok: body.text.length <= 40_000 }],
    refusal: [200, { ok: false, error: `invalid_auth ${TOKEN}` }],
    limit: [429, { ok: false, error: 'ratelimited' }, { 'retry-after': '60' }],
    request: {
      url: '/chat.postMessage',
      headers: { authorization: `Bearer ${TOKEN}` },
      body: {
        channel: 'C1',
        thread_ts: '17.000100',
        mrkdwn: false,
        text: expect.stringContaining('&lt;!channel&gt; &lt;@U1&gt;'),
      },
    },
  },
  discord: {
    topic: (url) => ({ type: 'discord', url: `${url}/api/webhooks/1/${TOKEN}`, thread: '9' }),
    accept: ({ body }) =>
      body.content.length > 2000 ? [400, { code: 50035 }] : [200, { id: '1' }],
    refusal: [404, { message: `Unknown Webhook ${TOKEN}` }],
    limit: [429, { retry_after: 60.5 }],
    request: {
      url: expect.stringMatching(/\?wait=true&thread_id=9$/),
      body: {
        allowed_mentions: { parse: [] },
        content: expect.stringContaining('\\*bold\\* \\[x\\]'),
      },
    },
  },
  webhook: {
    topic: (url) => ({ type: 'webhook', url: `${url}/hook?key=\${TOKEN}` }),
    accept: () => [204],
    refusal: [302, `Moved: ${TOKEN}`, { location: '/elsewhere' }],
    limit: [503, {}, { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() }],
    request: { body: { topic: 'ops', kind: 'reminder', text: NASTY } },
  },
};

describe.each(Object.keys(SERVICES))('%s', (name) => {
  const { topic, accept, refusal, limit, request } = SERVICES[name];
  async function attempt(answer, text = NASTY) {
    const service = await receiver();
    service.answer = answer;
    return { result: await send(topic(service.url), text), requests: service.requests };
  }

  test('gets text as text', async () => {
    expect(await attempt(accept)).toMatchObject({ result: { kind: 'sent' }, requests: [request] });
  });

  test('gets the end of a long message, and no half of a character', async () => {
    const { result, requests } = await attempt(accept, LONG);
    const text = requests[0].body.text ?? requests[0].body.content;
    expect([result.kind, text.endsWith('the end'), text.isWellFormed()]).toEqual([
      'sent',
      true,
      true,
    ]);
  });

  test('fails on a refusal, without its token', async () => {
    const { result, requests } = await attempt(() => refusal);
    expect(result).toEqual({ kind: 'failed', error: expect.stringContaining('***') });
    expect([result.error.includes('planted'), requests.length]).toEqual([false, 1]);
  });

  test('waits as long as it is told', async () => {
    const before = Date.now();
    const { result } = await attempt(() => limit);
    expect(result.kind).toBe('held');
    expect(result.until).toBeGreaterThanOrEqual(before + 60_000);
  });
});

test('a Telegram group that has moved is followed', async () => {
  const service = await receiver();
  service.answer = ({ body }) =>
    body.chat_id === -9
      ? [200, { ok: true }]
      : [400, { ok: false, parameters: { migrate_to_chat_id: -9 } }];
  expect(await send(SERVICES.telegram.topic(service.url), 'Hi')).toMatchObject({ kind: 'sent' });
});

test('a webhook is signed, with its own secret or the home’s, and a receipt stops a repeat', async () => {
  const service = await receiver();
  const secret = `whsec_${btoa('a secret of twenty-four.')}`;
  await send({ ...service.topic, secret }, 'Größe', 'msg_once');
  await send({ ...service.topic, secret }, 'Größe', 'msg_once');
  await send(service.topic, 'Größe');
  const own = fs.readFileSync(path.join(machine.home, 'webhook-secret'), 'utf8').trim();
  const verified = service.requests.map(
    ({ raw, headers }, index) => new Webhook([secret, own][index]).verify(raw, headers).text,
  );
  expect(verified).toEqual(['Größe', 'Größe']);
  expect(() =>
    new Webhook(own).verify(service.requests[0].raw, service.requests[0].headers),
  ).toThrow();
});

test('a command gets the text on stdin, and its failure shows no secret', async () => {
  const file = path.join(machine.folder, 'got');
  await send(
    { type: 'command', command: `{ cat; echo "$KEPT_KIND \${TOKEN}"; } > ${file}` },
    NASTY,
  );
  expect(fs.readFileSync(file, 'utf8')).toBe(`${NASTY}\nreminder ${TOKEN}\n`);
  expect(await send({ type: 'command', command: 'echo "bad ${TOKEN}"; exit 3' }, 'Hi')).toEqual({
    kind: 'failed',
    error: 'The command exited with 3. bad ***',
  });
});

(process.platform === 'linux' ? test : test.skip)(
  'the inbox keeps a message, and shows it on the desktop as text',
  async () => {
    const shown = path.join(machine.folder, 'shown');
    fs.writeFileSync(path.join(machine.folder, 'notify-send'), `#!/bin/sh\necho "$4" > ${shown}`, {
      mode: 0o755,
    });
    await machine.json(['topic', 'send', 'inbox', '<b>Hi</b>'], {
      env: { PATH: `${machine.folder}:${machine.env.PATH}` },
    });
    expect(fs.readFileSync(shown, 'utf8')).toBe('&lt;b&gt;Hi&lt;/b&gt;\n');
    for (const isNew of [true, false])
      expect(await machine.json(['inbox'])).toMatchObject([{ text: '<b>Hi</b>', isNew }]);
  },
);

const canHaveNtfy = ['ntfy', 'micromamba'].some((name) => which.sync(name, { nothrow: true }));

(canHaveNtfy || process.env.CI ? test : test.skip)(
  'ntfy takes any text, replaces a repeat, and is obeyed at its limit',
  async () => {
    const prefix = path.join(envPaths('kept', { suffix: '' }).cache, 'ntfy');
    const binary = which.sync('ntfy', { nothrow: true }) ?? path.join(prefix, 'bin/ntfy');
    if (!fs.existsSync(binary))
      execFileSync('micromamba', [
        'create',
        '--yes',
        '--quiet',
        '--prefix',
        prefix,
        '--override-channels',
        '--channel',
        'conda-forge',
        'ntfy',
      ]);
    const address = `127.0.0.1:${await getPort()}`;
    const config = path.join(machine.folder, 'ntfy.yml');
    fs.writeFileSync(
      config,
      `listen-http: "${address}"\nvisitor-request-limit-burst: 4\nvisitor-request-limit-replenish: 1h\n`,
    );
    const server = spawn(binary, ['serve', '--config', config], { stdio: 'ignore' });
    try {
      await eventually(() => fetch(`http://${address}/v1/health`).catch(() => false));
      const topic = { type: 'ntfy', url: `http://${address}/garden` };
      for (const text of [NASTY, LONG])
        expect(await send(topic, text, `msg_${text.length}`)).toMatchObject({ kind: 'sent' });
      const stored = await (await fetch(`${topic.url}/json?poll=1`)).text();
      expect(
        stored
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      ).toMatchObject([
        { message: NASTY, sequence_id: `msg_${NASTY.length}` },
        { message: expect.stringMatching(/^🍅[^]*the end$/u) },
      ]);
      await send(topic, 'The last that it allows');
      expect(await send(topic, 'One too many')).toMatchObject({
        kind: 'held',
        until: expect.any(Number),
      });
    } finally {
      server.kill();
    }
  },
);

test('a webhook that hangs gets 64 sends at once, and the rest wait without delaying another topic', async () => {
  const [dead, ops] = [await receiver(), await receiver()];
  dead.answer = () => NEVER;
  machine.configure({ topics: { dead: dead.topic, ops: ops.topic } });
  const courier = new Courier(new Home(machine.home));
  const to = (topic) =>
    courier.send({ id: `msg_${topic}${++sends}`, topic, kind: 'reminder', text: 'Sow' });
  const sending = Array.from({ length: 70 }, () => to('dead'));
  await dead.received(64);

  expect((await to('ops')).kind).toBe('sent');
  expect(dead.requests).toHaveLength(64);
  dead.close();
  const kinds = (await Promise.all(sending)).map(({ kind }) => kind);
  expect(kinds).toEqual([...Array(64).fill('failed'), ...Array(6).fill('queued')]);
});
