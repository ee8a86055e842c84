import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { joinRegistry } from '../../src/oversight/capabilities.js';
import { Meter } from '../../src/oversight/meter.js';
import { POINTS } from '../../src/oversight/points.js';
import { Home } from '../../src/storage/home.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
const freshHome = () => new Home(fs.mkdtempSync(path.join(folder, 'home-')));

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
