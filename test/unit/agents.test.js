import * as fc from 'fast-check';
import { parseCliChoice } from '../../src/agents/names.js';
import { allowList } from '../../src/agents/permissions.js';
import { readable } from '../../src/agents/readable.js';
import { START_LINE, Transcript } from '../../src/agents/transcript.js';
import { readVerdict } from '../../src/agents/verdict.js';
import { classifyTrouble } from '../../src/failures/agent-evidence.js';
import { readResetTime } from '../../src/failures/reset-time.js';
import { readPlan } from '../../src/plan/read-plan.js';

function transcriptOf(cli, events, totals) {
  const transcript = new Transcript(cli, totals);
  for (const event of events)
    transcript.read(typeof event === 'string' ? event : JSON.stringify(event));
  return transcript;
}

test.each([
  ['usage limit reached|1900000000', '2030-03-17T17:46:40'],
  ['{"resetsAt":1900000000}', '2030-03-17T17:46:40'],
  ['{"error":{"resets_in_seconds":90}}', '2030-03-09T20:01:30'],
  ['try again in 1 day 2 hours 5\nminutes.', '2030-03-10T22:05:00'],
  ['Your quota will reset after 1h2m3s. Retrying after 500ms', '2030-03-09T21:02:03'],
  ['Please retry in 30.5s.', '2030-03-09T20:00:30'],
  ['limit · resets 11pm (Europe/Berlin)', '2030-03-09T22:00:00'],
  ['limit · resets 7pm (Europe/Berlin)', '2030-03-10T18:00:00'],
  ['limit · resets Mar 12 at 5:15am (Asia/Katmandu)', '2030-03-11T23:30:00'],
  ['Your limit will reset at 12am.', '2030-03-10T05:00:00'],
  ['limit · resets 9am', '2030-03-10T13:00:00'],
  ['or try again at Mar 11th, 2030 9:01 PM.', '2030-03-12T01:01:00'],
  ['limit · resets 2:55pm', '2030-03-09T19:55:00'],
  ['Try again later.', undefined],
])('at 3 pm in New York, the day before its clocks change, %j lifts at %s', (message, expected) => {
  const time = readResetTime(message, Date.parse('2030-03-09T20:00:00Z'), 'America/New_York');
  expect(time && new Date(time).toISOString().slice(0, 19)).toBe(expected);
});

test.each([
  [{ status: 401, message: 'rate limit exceeded' }, 'auth'],
  [{ status: 429, message: 'slow down' }, 'quota'],
  [{ status: 429, message: 'insufficient_quota' }, 'auth'],
  [{ status: 400, message: 'Credit balance is too low' }, 'auth'],
  [{ status: 529, message: '' }, 'infra'],
  [{ message: "Codex ran out of room in the model's context window." }, 'context'],
  [{ status: 400, message: 'no such model' }, 'code'],
])('%j is %s', (trouble, expected) => {
  expect(classifyTrouble(trouble)).toBe(expected);
});

describe("a CLI's stream", () => {
  const limit = (status) => ({
    type: 'rate_limit_event',
    rate_limit_info: { status, resetsAt: 1_900_000_000 },
  });
  const failure = { type: 'result', subtype: 'success', is_error: true, result: 'It broke' };

  test('has a limit only where an event says that the request was rejected', () => {
    expect(transcriptOf('claude', [limit('allowed'), failure]).trouble().kind).toBeUndefined();
    expect(transcriptOf('claude', [limit('rejected'), failure]).trouble()).toMatchObject({
      kind: 'quota',
      resetsAt: 1_900_000_000_000,
    });
  });

  test('is judged by its latest start, and counts running totals once', () => {
    const turn = (tokens) => ({
      type: 'turn.completed',
      usage: { input_tokens: tokens, output_tokens: tokens / 10 },
    });
    const transcript = transcriptOf('codex', [turn(300), START_LINE, turn(700), START_LINE], {
      inputTokens: 100,
      outputTokens: 10,
      costUsd: null,
    });
    expect([transcript.end, transcript.usage]).toEqual([
      undefined,
      { inputTokens: 600, outputTokens: 60, costUsd: null },
    ]);
  });

  test('of endless reconnecting is a lost network', () => {
    const events = Array.from({ length: 12 }, () => ({
      type: 'error',
      message: 'Reconnecting... waiting for network',
    }));
    expect(transcriptOf('codex', events.slice(1)).end).toBeUndefined();
    expect(classifyTrouble(transcriptOf('codex', events).trouble())).toBe('infra');
  });

  test('reads as lines, with fragments joined', () => {
    const say = (content) => ({ type: 'message', role: 'assistant', content, delta: true });
    const events = [
      say('Let me '),
      say('look.'),
      { type: 'tool_use', tool_name: 'read_file', parameters: { file_path: 'a.ts' } },
      say('KEPT: blo'),
      say('cked Why?'),
    ];
    expect(readable(events.map((event) => JSON.stringify(event)).join('\n'), 'gemini')).toBe(
      'Let me look.\nread_file a.ts\nKEPT: blocked Why?\n',
    );
    expect(transcriptOf('gemini', events).lastWords).toBe('KEPT: blocked Why?');
  });

  test('never crashes the reader, whatever its events hold', async () => {
    const keys = [
      'message',
      'content',
      'item',
      'part',
      'error',
      'usage',
      'stats',
      'result',
      'text',
      'command',
      'session_id',
      'permission_denials',
    ];
    const types = fc.constantFrom(
      'assistant',
      'result',
      'message',
      'text',
      'error',
      'tool_use',
      'item.completed',
      'turn.failed',
      'step_finish',
    );
    const fields = fc.dictionary(
      fc.constantFrom(...keys),
      fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...keys), fc.jsonValue())),
    );
    await fc.assert(
      fc.property(
        fc.constantFrom('claude', 'codex', 'gemini', 'opencode'),
        types,
        fields,
        (cli, type, rest) => {
          const line = JSON.stringify({ ...rest, type, role: 'assistant' });
          expect(typeof readable(line, cli)).toBe('string');
          expect(classifyTrouble(transcriptOf(cli, [line]).trouble() ?? { message: '' })).toMatch(
            /^\w+$/,
          );
        },
      ),
      { numRuns: 1000 },
    );
  });
});

test("the allow-list has the project's tools, and of any other program only what a gate runs", () => {
  const list = allowList(
    ['CI=1 npm test && sh check.sh --all', 'bash -c "rm -rf x"'],
    ['docker compose'],
  );
  expect(list).toEqual(
    expect.arrayContaining(['npm run', 'node', 'sh check.sh', 'docker compose']),
  );
  expect(list.filter((command) => /^(?:rm|bash|sh$|npm$|git$)/.test(command))).toEqual([]);
});

test.each([
  ['Claude Code (opus)', { use: 'claude', model: 'opus' }],
  ['opencode:acme/big-1', { use: 'opencode', model: 'acme/big-1' }],
  ['codex --yolo', undefined],
])('the agent %j is %j', (text, expected) => {
  expect(parseCliChoice(text)).toEqual(expected);
});

test("a task's Agent, Model and Fallback are read only where they are about agents", () => {
  const { tasks, warnings } = readPlan(
    '## Task 1: A\n**Agent:** codex\n**Model:** big\n**Fallback:** claude\n## Task 2: B\nAgent: backend-dev\nModel: Invoice\nFallback: show the cache',
    'plan.md',
  );
  expect(tasks.map((task) => task.casting)).toEqual([
    { agent: { use: 'codex' }, model: 'big', fallback: { use: 'claude' } },
    null,
  ]);
  expect(warnings).toEqual([expect.stringContaining('"backend-dev" is not one of')]);
});

test('a verdict may be in a code block, with braces in the words around it', () => {
  const message =
    'The `{a}` is fine.\n\n**VERDICT:**\n```json\n{"findings": [{"severity": "minor", "title": "A } b"}]}\n```\nSee {above}.';
  expect(readVerdict(message)).toEqual([{ severity: 'minor', title: 'A } b' }]);
});
