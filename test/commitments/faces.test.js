import fs from 'node:fs';
import { Readable } from 'node:stream';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv';
import { sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { eventually } from '../support/wait.js';

const machine = sharedMachine();
const promise = { text: 'Prune', checkInAt: 'in 3 days' };
let api;

beforeAll(async () => {
  api = await machine.api();
});

test('the command echoes the instant, warns of reboots, and a key gives one commitment for good', async () => {
  machine.configure({ timezone: 'asia/tokyo' });
  const add = (at) => ['commitment', 'add', 'Prune \x1b[31m$(x)', '--at', at, '--key', "it's"];
  const { stdout, stderr } = await machine.kept(add('2040-03-04 17:00'));
  expect(stdout).toMatch(/“Prune \$\(x\)”\nDue: +Sun 2040-03-04 17:00 \(Asia\/Tokyo\), in /);
  expect(stderr).toContain('kept service install');

  const { id, checkInAt } = await machine.json(add('friday'));
  expect(checkInAt).toBe('2040-03-04T08:00:00.000Z');
  expect(await machine.temporal('workflow', 'show', '--workflow-id', id)).toContain('TimerStarted');
  await machine.json(['commitment', 'deliver', id]);
  expect(await machine.json(add('friday'))).toMatchObject({ id, status: 'delivered' });
  expect(await machine.kept(['commitment', 'withdraw', id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already delivered'),
  });
});

test("adding, showing, listing and status do without Temporal's client, which a list of runs loads", async () => {
  const probe = `${machine.folder}/probe.cjs`;
  fs.writeFileSync(probe, "process.on('exit', () => console.error(Object.keys(require.cache)));");
  const loadsClient = async (...args) => {
    const env = { NODE_OPTIONS: `--require "${probe}"` };
    const { code, stderr } = await machine.kept(args, { env });
    expect(code).toBe(0);
    return stderr.includes('temporalio-client');
  };
  const { id } = (await api('POST /commitments', promise)).body;
  expect(await loadsClient('commitment', 'add', 'Weed', '--at', 'in 3 days')).toBe(false);
  expect(await loadsClient('commitment', 'show', id)).toBe(false);
  expect(await loadsClient('status')).toBe(false);
  expect(await loadsClient('commitment', 'list')).toBe(false);
  expect(await loadsClient('runs')).toBe(true);
});

test('HTTP wants its token, names a bad field, and has a limit', async () => {
  const { id } = (await api('POST /commitments', promise)).body;
  const cases = [
    [200, undefined, 'GET /health', undefined, {}],
    [401, undefined, 'GET /openapi.json', undefined, {}],
    [401, undefined, 'POST /desk/launch', { run: 'abcdef', plan: '/plan.md' }, {}],
    [401, undefined, 'POST /desk/errand', { name: 'findTroubles' }, {}],
    [401, undefined, 'POST /commitments', promise, { authorization: 'Bearer wrong' }],
    [400, 'checkInAt', 'POST /commitments', { ...promise, checkInAt: '03/04' }],
    [400, 'topic', 'POST /commitments', { ...promise, topic: 'constructor' }],
    [400, 'text', 'POST /commitments', { ...promise, text: ' ' }],
    [400, 'every', 'POST /commitments', { ...promise, every: '5' }],
    [400, 'when', 'POST /commitments', { ...promise, when: 1 }],
    [400, undefined, 'POST /commitments', '{'],
    [413, undefined, 'POST /commitments', { ...promise, text: 'x'.repeat(300_000) }],
    [404, undefined, "GET /commitments/x'%20OR%201"],
    [404, undefined, 'GET /runs/nothing'],
    [409, undefined, `POST /commitments/${id}/resend`],
    [200, undefined, `POST /commitments/${id}/withdraw`],
    [200, undefined, `POST /commitments/${id}/withdraw`],
    [409, undefined, `PATCH /commitments/${id}`, { checkInAt: 'friday' }],
  ];
  for (const [status, field, ...call] of cases) {
    const answer = await api(...call);
    expect([call[0], answer.status, answer.body.field]).toEqual([call[0], status, field]);
  }
});

test('a body may come in chunks', async () => {
  const token = fs.readFileSync(`${machine.home}/token`, 'utf8').trim();
  const options = { method: 'POST', headers: { authorization: `Bearer ${token}` }, duplex: 'half' };
  const url = `${(await machine.json(['status'])).api}/commitments`;
  const response = await fetch(url, { ...options, body: Readable.from(JSON.stringify(promise)) });
  expect(response.status).toBe(201);
});

test('the OpenAPI document is valid, and says what the API answers', async () => {
  const { body: document } = await api('GET /openapi.json');
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  const { schema } = document.paths['/commitments'].post.responses[201].content['application/json'];
  const { body } = await api('POST /commitments', promise);
  expect(new Ajv({ validateFormats: false }).validate(schema, body)).toBe(true);
  expect(Object.keys(schema.properties).sort()).toEqual(Object.keys(body).sort());
});

test('an agent registers a promise and sees its runs over MCP', async () => {
  const project = new Project(machine, ['Sow']);
  const { id } = await project.run();
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [machine.launcher, 'mcp'],
      env: machine.env,
      cwd: project.root,
    }),
  );
  const call = async (name, input) =>
    JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  try {
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === 'commitment_add').inputSchema.required).toEqual([
      'text',
      'checkInAt',
    ]);
    const added = await call('commitment_add', promise);
    expect(await machine.json(['commitment', 'show', added.id])).toMatchObject({
      text: 'Prune',
      topic: 'inbox',
    });
    expect(await call('run_show', { run: 'plan.md' })).toMatchObject({ id, state: 'succeeded' });
    expect(await client.callTool({ name: 'commitment_show', arguments: { id } })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('no commitment') }],
    });
  } finally {
    await client.close();
  }
});

test("Temporal's CLI starts, moves and ends commitments, and is held to the same checks", async () => {
  const exports = await machine.json(['env']);
  const workflow = (verb, id, ...args) =>
    machine.temporalAt(exports, 'workflow', ...verb.split(' '), '--workflow-id', id, ...args);
  const start = (verb, id, input) =>
    workflow(
      verb,
      id,
      '--task-queue',
      'kept',
      '--type',
      'commitment',
      '--input',
      JSON.stringify(input),
    );
  await expect(start('execute', 'bad', { ...promise, topic: 'nowhere' })).rejects.toMatchObject({
    stdout: expect.stringContaining('no topic'),
  });

  for (const verb of ['cancel', 'terminate']) {
    await start('start', verb, promise);
    await workflow(
      'update execute',
      verb,
      '--name',
      'reschedule',
      '--input',
      '{"checkInAt": "2041-01-01T00:00Z"}',
    );
    await workflow(verb, verb);
    await eventually(
      async () => (await api(`GET /commitments/${verb}`)).body.status === 'withdrawn',
    );
    expect((await api(`GET /commitments/${verb}`)).body.checkInAt).toBe('2041-01-01T00:00:00.000Z');
  }
});
