// What Node's own test runner really prints for a gate.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readOutput } from '../../src/failures/read-output.js';

const DOWN = 'connect ECONNREFUSED 127.0.0.1:5432';
const BUG = "test('weeds', () => { throw new Error('not written'); });";
const OUTAGE = `test('waters', () => { throw new Error('${DOWN}'); });`;
const logging = (text) => `test('sows', () => console.log('${text}'));`;

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-'));
afterAll(() => fs.rmSync(cwd, { recursive: true }));

function outputOf(...tests) {
  const imports = "import assert from 'node:assert'; import { describe, test } from 'node:test';";
  fs.writeFileSync(path.join(cwd, 'garden.test.mjs'), [imports, ...tests].join('\n'));
  const { status, stdout } = spawnSync(process.execPath, ['--test'], { cwd, env: {} });
  expect(status).toBe(1);
  return readOutput([String(stdout)]);
}

test.each([
  ['a bug, then a log of an outage', 'code', [BUG, logging(`Error: ${DOWN}`)]],
  ['a log of an outage, then a bug', 'code', [logging(`Error: ${DOWN}`), BUG]],
  [
    'a skipped name in a suite',
    'code',
    [`describe('bed', () => {${BUG} test.skip('Error: ${DOWN}'); });`],
  ],
  ['a diagnostic', 'code', [BUG, `test('sows', (t) => t.diagnostic('Error: ${DOWN}'));`]],
  ['a bug, and an outage that is still to do', 'code', [BUG, OUTAGE.replace('test', 'test.todo')]],
  ['an outage, and a real error', 'code', ["test('digs', () => null.spade);", OUTAGE]],
  ['an outage', 'infra', [OUTAGE]],
  [
    'an outage under a fetch',
    'infra',
    [
      `test('orders', () => { throw new TypeError('fetch failed', { cause: new Error('${DOWN}') }); });`,
    ],
  ],
  ['an outage in a suite', 'infra', [`describe('bed', () => {${OUTAGE}});`]],
  [
    'an outage among logs of errors',
    'infra',
    [logging('TypeError: a'), OUTAGE, logging('TypeError: b')],
  ],
  ['an outage, then a log of an error', 'infra', [OUTAGE, logging('TypeError: b')]],
  [
    'an outage, and a log of an error as the file ends',
    'infra',
    [OUTAGE, "process.on('exit', () => console.log('TypeError: c'));"],
  ],
  [
    'an outage, and a test still to do',
    'infra',
    [OUTAGE, "test.todo('prunes', () => assert.fail());"],
  ],
  ['an outage as the file loads', 'infra', [`throw new Error('${DOWN}');`]],
])('%s is %s', async (_, expected, tests) => {
  expect((await outputOf(...tests)).evidence.diagnose(1).class).toBe(expected);
});

test('an outage does not hide another file that crashes as it loads', async () => {
  const other = path.join(cwd, 'orchard.test.mjs');
  fs.writeFileSync(other, 'null.spade;');
  const output = outputOf(OUTAGE, logging('fine')).finally(() => fs.rmSync(other));
  expect((await output).evidence.diagnose(1).class).toBe('code');
});

test.each([
  ["test('counts', () => assert.equal(41, 42));", '41 == 42'],
  [BUG, 'Error: not written'],
  ["throw new Error('no soil');", 'Error: no soil'],
])('the lines that a terminal shows give the cause of %s', async (failing, cause) => {
  const passing = "for (let n = 0; n < 60; n++) test('grows ' + n, () => {});";
  const lines = (await outputOf(failing, passing)).excerpt.short().split('\n').filter(Boolean);
  expect(lines.slice(0, 12).join('\n')).toContain(cause);
});
