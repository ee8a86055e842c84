import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { joinRegistry } from '../../src/oversight/capabilities.js';
import { hasCredential, maskCredentials } from '../../src/oversight/credentials.js';
import { Meter } from '../../src/oversight/meter.js';
import { POINTS } from '../../src/oversight/points.js';
import { ruleOnStop } from '../../src/oversight/stop-gate.js';
import { Home } from '../../src/storage/home.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
const freshHome = () => new Home(fs.mkdtempSync(path.join(folder, 'home-')));
const PLAN = { name: 'plan.md', open: ['Task 2: Water'], isTracked: true };
const rule = (lastWords, stop) =>
  ruleOnStop({ lastWords, isUnattended: false, holds: 0, hasCommitment: () => false, ...stop });

test.each([
  ['I’ll report back on the harvest by Friday.', 'continue'],
  ['Done for now. **I will check the seedlings tomorrow.**', 'continue'],
  ["We'll follow up in two days. Any questions?", 'continue'],
  ["You'll have the figures by 2031-03-04.", 'continue'],
  ["I'm going to send the list on March 4.", 'continue'],
  ['The harvest was on Friday, and all checks pass.', 'allow'],
  ["I'll water them next.", 'allow'],
  ["I'll have the cache expire in 5 minutes.", 'allow'],
  ["If you want, I'll check again tomorrow.", 'allow'],
  ["I won't be done by Friday.", 'allow'],
  ['The template says:\n\n> I will reply by Monday.\n```\nI will pay by Friday\n```', 'allow'],
])('with no plan, %j is %s', (words, verdict) => {
  expect(rule(words).verdict).toBe(verdict);
  expect(rule(words, { hasCommitment: () => true }).verdict).toBe('allow');
});

test.each([
  ['Task 1 is done.', 'continue', 'continue'],
  ['Task 1 is done. Shall I continue with Task 2?', 'continue', 'continue'],
  ['I added error handling. This is a good place to stop.', 'continue', 'continue'],
  ['Should I proceed with deleting the old beds?', 'allow', 'escalate'],
  ['Which seeds do you want?', 'allow', 'escalate'],
  ['I cannot reach the database.', 'allow', 'continue'],
  ['All tasks are complete.', 'allow', 'continue'],
])('with open tasks, %j is %s, and in a run %s', (words, attended, unattended) => {
  expect(
    [false, true].map((isUnattended) => rule(words, { plan: PLAN, isUnattended }).verdict),
  ).toEqual([attended, unattended]);
});

test('a hold cites its evidence, and no words get a third one', () => {
  expect(rule('Bye.', { plan: PLAN }).reason).toContain(
    'plan.md has 1 open task, starting with “Task 2: Water”',
  );
  fc.assert(
    fc.property(fc.string(), fc.boolean(), (words, isUnattended) => {
      const { verdict, isUnclear } = rule(`${words} I will report by Friday.`, {
        plan: PLAN,
        holds: 2,
        isUnattended,
      });
      expect([verdict === 'continue', isUnclear]).toEqual([false, false]);
    }),
  );
});

const filler = (length) => 'aB3'.repeat(length).slice(0, length);

test.each([
  `ghp_${filler(36)}`,
  `sk-ant-api03-${filler(40)}`,
  `AKIA${'Z7'.repeat(8)}`,
  `xoxb-1234-${filler(24)}`,
  `https://api.telegram.org/bot123456789:${filler(35)}/getMe`,
  `https://hooks.slack.com/services/T0/B0/${filler(24)}`,
  `postgres://app:${filler(12)}@db/app`,
  `Authorization: Bearer ${filler(30)}`,
  `DB_PASSWORD="${filler(9)}"`,
  `{"api_key": "${filler(20)}"}`,
  `eyJ${filler(20)}.${filler(20)}.${filler(20)}`,
  ['-----BEGIN', `RSA PRIVATE KEY-----\n${filler(64)}`].join(' '),
])('%j holds a credential', (text) => {
  expect(maskCredentials(`See ${text}`)).toMatch(/^See (?![^]*(?:aB3|Z7))[^]*\[masked\]/);
});

test.each([
  'Rotate the password by Friday',
  'password: ${DB_PASSWORD1}',
  'const token = process.env.OAUTH2_TOKEN_VALUE',
  'Unexpected token: u1',
  `Landed ${'a1'.repeat(20)} for task-management-and-scheduling-service`,
  'https://example.com:8080/a@b',
])('%j holds none', (text) => {
  expect(hasCredential(text)).toBe(false);
});

test('no fact of any point can put text into the record', () => {
  const home = freshHome();
  const meter = new Meter(home);
  for (const [name, { verdicts, facts }] of Object.entries(POINTS)) {
    const planted = Object.fromEntries(
      [...Object.keys(facts), 'planted'].map((key) => [key, 'planted-secret']),
    );
    for (const verdict of [...verdicts, 'planted-verdict'])
      meter.expect('planted-topic', 'planted-key', meter.record(name, verdict, planted));
  }
  const names = fs.readdirSync(home.root, { recursive: true });
  const stored = names
    .map((name) => home.path(name))
    .filter((file) => fs.statSync(file).isFile())
    .map((file) => fs.readFileSync(file))
    .join();
  expect(stored).toContain('"lastWordsLength":14');
  expect(names + stored).not.toContain('planted');
});

test('rows stop at 300 a day, totals do not, and too few grades reads as too few', () => {
  const home = freshHome();
  const meter = new Meter(home);
  const point = (name) => meter.quality().points.find((one) => one.name === name);
  const tickets = Array.from({ length: 310 }, () => meter.record('stop-gate', 'continue', {}));
  for (const ticket of tickets.slice(-19)) meter.grade(ticket, true);
  expect(point('stop-gate')).toMatchObject({
    gradingPosture: 'too-few-grades',
    decisions: 310,
    right: 19,
    unknown: 291,
    accuracy: null,
  });
  meter.grade(tickets[0], false);
  expect(point('stop-gate')).toMatchObject({ gradingPosture: 'graded', wrong: 1, accuracy: 0.95 });
  expect(point('outbound-check').gradingPosture).toBe('measurement-only');
  const rows = fs.readFileSync(
    home.path('decisions/stop-gate', `${tickets[0].day}.rows.jsonl`),
    'utf8',
  );
  expect([rows.trim().split('\n').length, meter.quality().droppedByBudget]).toEqual([300, 10]);
});

test('what is listed is unknown until it is probed, and an old probe is stale', () => {
  const scan = { at: 0, probes: { git: { status: 'available' } } };
  const at = (hours, ...scans) => {
    const { scanState, capabilities } = joinRegistry(
      new Map(scans.map((one, host) => [host, one])),
      hours * 3_600_000,
    );
    return [
      scanState,
      ...capabilities
        .filter(({ name }) => name === 'git' || name === 'gh')
        .map(({ status }) => status),
    ].join(' ');
  };
  expect([at(1, undefined), at(1, scan, undefined), at(50, scan)]).toEqual([
    'never-observed unknown unknown',
    'observed available unknown unknown unknown',
    'stale stale unknown',
  ]);
});
