import fs from 'node:fs';
import path from 'node:path';
import getPort from 'get-port';
import { startGateway, startServer, startWorker } from '../support/cluster.js';
import { freshMachines, sharedMachine } from '../support/machine.js';
import { Project } from '../support/project.js';
import { freshReceivers } from '../support/receiver.js';
import { eventually } from '../support/wait.js';

const operator = sharedMachine();
const machines = freshMachines();
const receiver = freshReceivers();
let address;

beforeAll(async () => {
  address = await startServer(operator);
});

function member(host, namespace, settings) {
  const machine = machines();
  machine.configure({ host, temporal: { address, namespace }, ...settings });
  return machine;
}

async function refusal(machine, args, options) {
  const { code, stderr } = await machine.kept(args, options);
  return `${code}: ${stderr}`;
}

test('two machines run their own plans, see each other, and share the reminders', async () => {
  const ops = await receiver();
  const [shed, barn] = ['shed', 'barn'].map((host) =>
    member(host, 'farm', { topics: { ops: ops.topic } }),
  );
  const metrics = `127.0.0.1:${await getPort()}`;
  const first = await startWorker(shed, [], { SHELL_SECRET: 'only for this shell' });
  await startWorker(barn, ['--metrics', metrics]);
  const [sowing, milking] = [shed, barn].map((machine) => new Project(machine, ['Work']));
  const fromTemporal = (input) =>
    barn
      .temporal(...'workflow execute -t kept --type planRun -i'.split(' '), JSON.stringify(input))
      .catch((error) => error.stdout);
  const toNowhere = fromTemporal({ plan: '/plan.md', host: 'silo' });

  // One is started by kept, and the other finds its own way to the machine that trusts it.
  sowing.when('1.implement', 'echo "secret: $SHELL_SECRET" > seen');
  await sowing.json(['trust']);
  const [, result] = await Promise.all([
    milking.run(),
    fromTemporal({ plan: path.join(sowing.root, 'plan.md') }),
  ]);
  expect(result).toContain('succeeded');
  expect([sowing.landedIds(), milking.landedIds()]).toEqual([['1'], ['1']]);
  expect(sowing.git('show', 'kept/plan:seen')).toBe('secret:');
  expect(await fromTemporal({ plan: '/plan.md' })).toContain('No machine that answers has this');

  await eventually(async () => {
    const { stdout } = await shed.kept(['runs']);
    return stdout.includes(`shed:${sowing.root}`) && stdout.includes(`barn:${milking.root}`);
  });
  const { capabilities } = await shed.json(['capabilities']);
  expect(new Set(capabilities.map(({ host }) => host))).toEqual(new Set(['shed', 'barn']));
  expect(await (await fetch(`http://${metrics}/metrics`)).text()).toContain('temporal_request');
  expect(await refusal(barn, ['worker'])).toMatch(/^2: .*has a worker already/);
  expect(await refusal(member('barn', 'farm'), ['worker'])).toMatch(/^2: .*host name barn/);

  const { id } = await shed.json(['commitment', 'add', 'Prune', '--at=in 3 days', '--topic=ops']);
  first.child.kill('SIGKILL');
  await first.exit;
  await shed.json(['commitment', 'reschedule', id, '--at', 'in 1 second']);
  await ops.received();
  expect(ops.requests.map(({ body }) => body.commitmentId)).toEqual([id]);

  expect(await refusal(shed, ['run', 'plan.md'], { cwd: sowing.root })).toMatch(
    /^1: This machine, shed, has no worker/,
  );
  expect(await toNowhere).toContain('No worker has answered for silo');
});

test('a commitment goes to the namespace that the settings name, not to that of an older worker', async () => {
  await startWorker(member('stable', 'new-farm'));
  const machine = member('shed', 'old-farm');
  await startWorker(machine);
  machine.configure({ host: 'shed', temporal: { address, namespace: 'new-farm' } });

  const { id } = await machine.json(['commitment', 'add', 'Prune', '--at', 'in 3 days']);

  expect(await machine.temporal('workflow', 'describe', '-w', id)).toContain('new-farm');
  expect((await machine.json(['status'])).attention).toEqual([
    expect.stringContaining(`does not serve ${address}, namespace new-farm`),
  ]);
});

test('a worker that is told to stop leaves its agent to the next one', async () => {
  const machine = member('shed', 'default');
  expect(await refusal(machine, ['commitment', 'add', 'Prune', '--at', 'tomorrow'])).toMatch(
    /^1: The cluster has no worker/,
  );
  const worker = await startWorker(machine);
  const project = new Project(machine, ['Sow']).when('1.implement', 'await go');
  const running = project.run();
  await project.marked('turns');

  worker.child.kill('SIGTERM');
  expect(await worker.exit).toMatchObject({ code: 0 });
  expect(await machine.json(['status'])).toMatchObject({
    running: false,
    address,
    attention: [expect.stringContaining('no worker'), expect.stringContaining('One run is open')],
  });
  await startWorker(machine);
  project.mark('go');
  expect(await running).toMatchObject({ state: 'succeeded' });
  expect(project.turns()).toEqual(['1.implement']);
  expect(await machine.json(['down'])).toMatchObject({ running: false });
});

test('behind TLS and an API key, it says what the operator has to do, and then works', async () => {
  const machine = machines();
  const apiKey = 'a-made-up-key';
  fs.mkdirSync(machine.home);
  const gateway = await startGateway(machine.home, address, apiKey);
  const tls = { ca: 'ca.pem', cert: 'client.pem', key: 'client.key', serverName: 'temporal.test' };
  const temporal = { address: gateway.address, namespace: 'cloud', tls, apiKey: '${CLOUD}' };
  machine.configure({ temporal });
  try {
    expect(await refusal(machine, ['worker'], { env: { CLOUD: 'wrong' } })).toMatch(
      /^2: Cannot use Temporal at .* Request unauthorized/,
    );
    machine.env.CLOUD = apiKey;
    for (const count of [1, 6]) {
      const problem = await refusal(machine, ['worker']);
      expect(problem).toMatch(/^2: kept could not create/);
      const commands = problem.match(/(?<=^temporal ).*/gm);
      expect(commands).toHaveLength(count);
      for (const command of commands)
        await operator.temporalAt({ TEMPORAL_ADDRESS: address }, ...command.split(' '));
    }

    await startWorker(machine);
    const project = new Project(machine, ['Sow']).when('1.implement', 'echo "key: $CLOUD" > seen');
    project.when('gate', 'mark gated "key: $CLOUD"');
    const { id } = await project.run();
    expect(project.git('show', 'kept/plan:seen')).toBe('key:');
    expect(new Set(project.marks('gated'))).toEqual(new Set(['key: ']));
    expect(await machine.temporal('workflow', 'describe', '-w', id, '--api-key', apiKey)).toContain(
      'COMPLETED',
    );

    gateway.close();
    expect(await refusal(machine, ['run', 'plan.md'], { cwd: project.root })).toMatch(
      /^2: Cannot use Temporal at/,
    );
  } finally {
    await machine.kept(['down']);
    gateway.close();
  }
});

test('wrong settings are refused with their cause', async () => {
  const machine = machines();
  const cases = [
    [undefined, /names no cluster/],
    [{ address: 'https://example.com' }, /temporal.address: expected host:port/],
    [{ address, tls: { cert: 'a.pem' } }, /both cert and key/],
    [{ address, tls: { ca: 'absent.pem' } }, /temporal.tls: ENOENT.*absent.pem/],
    [{ address: `127.0.0.1:${await getPort()}` }, /Cannot use Temporal at .*ECONNREFUSED/],
  ];
  for (const [temporal, problem] of cases) {
    machine.configure({ temporal });
    expect(await machine.kept(['worker'])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(problem),
    });
  }
});
