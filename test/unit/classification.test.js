import fs from 'node:fs';
import * as fc from 'fast-check';
import { classifyAgentFailure, readSignOff } from '../../src/failures/agent-evidence.js';
import { readOutput } from '../../src/failures/read-output.js';

// Constructed in each tool's format, and model-labelled.
const CASES = fs
  .readFileSync(new URL('gate-outputs.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

async function diagnose(chunks, exit = 1, context = {}) {
  return (await readOutput([chunks].flat(), context)).evidence.diagnose(exit);
}

describe("a gate's output", () => {
  test.each(CASES)('$id is $class', async ({ output, exitCode, class: expected }) => {
    expect((await diagnose(output, exitCode)).class).toBe(expected);
  });

  test('reads the same in colour, with CRLF, and however it is cut into chunks', () =>
    fc.assert(
      fc.property(
        fc.constantFrom(...CASES),
        fc.integer({ min: 1, max: 80 }),
        async ({ output, exitCode }, size) => {
          const dressed = output
            .split('\n')
            .map((line) => `\u001b[31m${line}\u001b[0m`)
            .join('\r\n');
          const chunks = dressed.match(new RegExp(`[^]{1,${size}}`, 'gu'));
          expect(await diagnose(chunks, exitCode)).toEqual(await diagnose(output, exitCode));
        },
      ),
    ));

  test('reads the same past the point where a log is skimmed', async () => {
    const noise = [`${'.'.repeat(4.1 * 2 ** 20)}\n`];
    for (const { id, output, exitCode, class: expected } of CASES.filter(
      (_, index) => index % 8 === 0,
    )) {
      expect([id, (await diagnose([...noise, `${output}\n`], exitCode)).class]).toEqual([
        id,
        expected,
      ]);
    }
  });

  test('is infra whenever it declares so, whatever else it holds', () =>
    fc.assert(
      fc.property(
        fc.constantFrom(...CASES),
        fc.constantFrom('FAILCLASS=infra', '[gate] local-gate: parse-config timed out after 5s'),
        fc.nat(),
        async ({ output }, declaration, at) => {
          const lines = output.split('\n');
          lines.splice(at % (lines.length + 1), 0, declaration);
          expect(await diagnose(lines.join('\n'))).toEqual({ class: 'infra' });
        },
      ),
    ));

  test('holds a declaration wherever an overlong line is cut', async () => {
    for (let padding = 800; padding < 1100; padding += 7) {
      expect(
        (
          await diagnose(
            `${'x'.repeat(padding)}local-gate: parse-config timed out${'x'.repeat(3000)}`,
          )
        ).class,
      ).toBe('infra');
    }
  });

  test.each([
    ['', 1, { class: 'code' }],
    ['expected the output to be FAILCLASS=infra', 1, { class: 'code' }],
    ['running…', 'timeout', { class: 'infra', doubt: 'timeout' }],
    ['', 137, { class: 'infra', doubt: 'killed' }],
    ['bash: line 1: pnpm: command not found', 127, { class: 'infra', doubt: 'missing-command' }],
    ['bash: line 1: ./check.sh: No such file or directory', 127, { class: 'code' }],
    ['bash: /tree/check.sh: No such file or directory', 127, { class: 'code' }],
    [
      'bash: /elsewhere/tool: No such file or directory',
      127,
      { class: 'infra', doubt: 'missing-command' },
    ],
  ])('%j with exit %s', async (output, exit, expected) => {
    expect(await diagnose(output, exit, { worktree: '/tree' })).toEqual(expected);
  });
});

describe('the excerpt of a log', () => {
  test('is all of a short one', async () => {
    const text = Array.from({ length: 40 }, (_, index) => `line ${index}`).join('\n');
    expect((await readOutput([text])).excerpt.long()).toBe(text);
  });

  test('keeps the failure and its context, however much else sounds bad', async () => {
    const noise = 'retrying after an error in the cache\n'.repeat(20_000);
    const failure = 'adds tax\nAssertionError: 10 is not 12\n    at cart.js:4\n';
    const { excerpt } = await readOutput([`start\n${noise}`, failure, `${noise}the end`]);
    for (const part of ['start', failure, 'the end']) expect(excerpt.long()).toContain(part);
    expect(excerpt.long().length).toBeLessThan(25_000);
    expect(excerpt.short()).toContain(failure);
  });

  test('shows the error of a test file that throws as it loads', async () => {
    const stack = '#     at load (loader.js:1:1)\n'.repeat(9);
    const { excerpt } = await readOutput([`# Error: boom\n${stack}not ok 1 - a.test.js\n${stack}`]);
    expect(excerpt.short()).toMatch(/^# Error: boom\n[^]*not ok 1/);
  });
});

describe("an agent's output", () => {
  test.each([
    ['Invalid API key · Please run /login', 'auth'],
    ['error: insufficient_quota, check your billing', 'auth'],
    ["You've hit your\nusage limit. Try again at 9pm.", 'quota'],
    ['API Error: Connection error.', 'infra'],
    [`I added the "Not logged in" banner.\n${'step\n'.repeat(30)}Segmentation fault`, 'code'],
  ])('%j is %s', (output, expected) => {
    expect(classifyAgentFailure(output)).toBe(expected);
  });

  test.each([
    ['Done.\nKEPT: blocked Which port?\n', { kind: 'blocked', text: 'Which port?' }],
    ['KEPT: blocked\nWhich one?\n1. A', { kind: 'blocked', text: 'Which one? 1. A' }],
    ['**KEPT: no-change** already there', { kind: 'no-change', text: 'already there' }],
    ['I was told to end with `KEPT: blocked <why>`.', undefined],
  ])('%j signs off with %j', (output, expected) => {
    expect(readSignOff(output, 5)).toEqual(expected);
  });
});
