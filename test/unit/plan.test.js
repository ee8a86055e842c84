import { readPlan } from '../../src/plan/read-plan.js';
import { chainOf, planOf } from '../support/plans.js';

const read = (text) => readPlan(text, 'plan.md');
/** Reads a plan whose third task has this body. */
const withBody = (body) => read(`### Task 1: A\n### Task 2: B\n### Task 3: C\n\n${body}\n`);
const third = (body) => withBody(body).tasks[2];
const waitsOf = (...bodies) =>
  read(bodies.map((body, index) => `## Task ${index + 1}: T\n${body}\n`).join('\n')).tasks.map(
    (task) => task.waitsFor.join(),
  );

test('a wave plan is read with its context, order, files and Acceptance', () => {
  const plan = read(`# Orchard

**Goal:** Apples.

## Validation Commands

- \`make lint\`

### Task 1: Plant \`trees\`

**Wave:** 1
**Blocks:** Task 2
**Blocked by:** —

**Files:**
- Create: \`src/tree.c\` — see \`notes\`.
- Test: \`test/tree.c:10-20\`

**Acceptance:**
- Run: \`make test && make check\`
- Expected: PASS

- [ ] Run: \`make fail\`

### Task 2: Pick

**Wave:** 2

## Risks

Frost.
`);
  expect(plan).toMatchObject({
    title: 'Orchard',
    gates: ['make lint'],
    warnings: [],
    context: expect.stringMatching(/Apples[^]*Frost/),
  });
  expect(plan.tasks).toMatchObject([
    {
      id: '1',
      title: 'Plant trees',
      line: 9,
      wave: 1,
      files: ['src/tree.c', 'test/tree.c'],
      acceptance: ['make test && make check'],
    },
    { id: '2', dependsOn: ['1'], text: '### Task 2: Pick\n\n**Wave:** 2' },
  ]);
});

describe('the order', () => {
  test('a task with a wave but no blocker waits for the earlier waves', () => {
    expect(waitsOf('Wave: 1', 'Wave: 1', 'Wave: 2\nBlocked by: 1', 'Wave: 2', 'Wave: 3')).toEqual([
      '',
      '',
      '1',
      '1,2',
      '3,4',
    ]);
  });

  test('a task that declares nothing waits for those above, unless they wait for it', () => {
    expect(waitsOf('Blocked by: none', 'Blocked by: Task 3', '', '')).toEqual([
      '',
      '3',
      '1',
      '2,3',
    ]);
  });

  test('a wave that contradicts a blocker is refused', () => {
    expect(() => waitsOf('Wave: 1\nBlocked by: Task 2', 'Wave: 2')).toThrow(
      /plan\.md:3: .*Task 2 waits for Task 1 \(an earlier wave\)/,
    );
  });

  test('an order that is stated only in prose gets a warning', () => {
    expect(withBody('Wave: 1\n\nThis depends on Task 1.').warnings).toEqual([
      expect.stringContaining('plan.md:7: Task 3 does not wait for Task 1'),
    ]);
  });
});

test.each([
  ['**Blocked by**: T1, t2', '1,2'],
  ['- _Depends on:_ Tasks 1–2 (not Task 9)', '1,2'],
  ['**Wave:** 2 · Blocked by: Task 2', '2'],
  ['**Blocked by:**\n- **Task 1:** types\n- Task 2', '1,2'],
  ['**Blocked by:** Task 1 (types)\nand Task 2', '1,2'],
  ['**Blocked by:** Task 1 — 2 files are shared', '1'],
  ['**Blocked by:** Task 2\n---', '2'],
  ['**Dependencies:** None, parallel with Task 2', ''],
  ['**Dependencies:** zod, yaml', ''],
  ['**Depends on:** all previous tasks', '1,2'],
])('%j declares %j', (body, expected) => {
  expect(third(body).dependsOn.join()).toBe(expected);
});

test.each([
  ['**Acceptance:** `npm test` <!-- quick -->', ['npm test']],
  [
    '**Acceptance (CI):**\n- Run: `a 1` and `a 2`\n- **Note:** slow\n- `a 3` exits cleanly',
    ['a 1', 'a 2', 'a 3'],
  ],
  ['#### Acceptance\n\n```sh\n$ a 1\nok\n```\n\nExpected:\n\n```\nall good\n```', ['a 1']],
  ['**Acceptance:**\n```bash\ncd api\nnpm test\n```', ['cd api\nnpm test']],
  ['**Acceptance:**\n- Run: `npm test` in `api`', ['cd api && npm test']],
  ['**Acceptance:**\n- Run: `npm test --\n  --grep cart`', ['npm test -- --grep cart']],
  ['**Acceptance:**\n- Run: pytest tests/__init__.py (should pass)', ['pytest tests/__init__.py']],
  ['**Acceptance:** `cd a && make && cd ../b && make`', ['cd a && make && cd ../b && make']],
  ['- [ ] See it fail\n\nRun: `npm test`\nExpected: FAIL', []],
])('%j has the gates %j', (body, expected) => {
  expect(withBody(body)).toMatchObject({ warnings: [], tasks: [{}, {}, { acceptance: expected }] });
});

test.each([
  ['- Run: `npm test`\n- Expected: FAIL', 'meant to fail'],
  ['- Run: `grep -r old src`\n- Expected: no matches', 'finds nothing'],
  ['- Run: `curl <url>`', 'placeholder'],
  ['- Run: `cd /home/me/shop && make`', 'leave the worktree'],
  ['- Run: `cd api && cd ../../shop && make`', 'leave the worktree'],
  ['- Run: `cd $PROJECT_ROOT && make`', 'leave the worktree'],
  ['- Run: `make -C /home/me/shop test`', 'leave the worktree'],
  ['```sh\ngrep -c old a.c\n# Assert: Output is 0\n```', 'finds nothing'],
  ['```sh\ntest -d old  # Expected: exit code 1\n```', 'meant to fail'],
  ['```\nScenario: It loads\n  Tool: Bash\n```', 'names no command'],
  ['- `npm run dev` — opens the page', 'not given as'],
  ['- `total()` adds up the cart', 'names no command'],
])('the Acceptance %j is no gate, with a warning', (body, words) => {
  expect(withBody(`**Acceptance:**\n${body}`)).toMatchObject({
    warnings: [expect.stringContaining(words)],
    tasks: [{}, {}, { acceptance: [] }],
  });
});

test.each([
  ['**Files:** `a.ts`, `b.ts` (new)', ['a.ts', 'b.ts'], true],
  [
    '**Files modified:**\n- **Update:** src/__init__.py, Makefile',
    ['src/__init__.py', 'Makefile'],
    true,
  ],
  ['**Files:**\n- Test: `a.test.ts`\n- Do not modify: `b.ts`', ['a.test.ts', 'b.ts'], false],
  ['**Files:**\n- Modify only what is needed.', [], false],
])('%j lists %j', (body, files, mustChange) => {
  expect(third(body)).toMatchObject({ files, mustChange });
});

test.each([
  ['- [x] One\n- [X] Two', true],
  ['- [x] One\n- [ ] Two', false],
  ['1. Write it\n\n- [x] Design approved', false],
  ['Write it.\n\n**Prerequisites:**\n- [x] A key', false],
])('%j is done: %s', (body, done) => {
  expect(third(body).done).toBe(done);
});

describe('no task is dropped in silence', () => {
  test.each([
    '###Task 4: D',
    '<details>\n### Task 4: D',
    'Task 4: D\n---',
    '### Wave 2 — Task 4: D',
    '## ✅ TASK 4 - D',
  ])('%j is a task', (body) => {
    expect(withBody(body).tasks.at(-1)).toMatchObject({ id: '4', title: 'D' });
  });

  test.each(['```md\n### Task 4: An example\n```', '#### Task 3.1: A part'])(
    '%j is part of its task',
    (body) => {
      expect(withBody(body).tasks.map((task) => task.id)).toEqual(['1', '2', '3']);
    },
  );

  test.each([
    ['**Task 4: D**', /plan\.md:5: .*not a heading/],
    ['### Tasks 4-5: D', /plan\.md:5: .*no id that kept can read/],
  ])('%j is refused', (body, message) => {
    expect(() => withBody(body)).toThrow(message);
  });
});

test.each([
  ['**Blocked by:** the database work', 'Cannot tell which tasks'],
  ['**Blocked by:** Task 1 or else Task 2', 'Cannot tell which tasks'],
  ['**Blocked by:** Task 1, Phase 1 complete', 'Cannot tell which tasks'],
  ['**Wave:** soon', 'not a number'],
])('%j gets a warning and the strictest order', (body, words) => {
  const plan = read(
    `## Task 1: A\nBlocked by: none\n## Task 2: B\nBlocked by: none\n## Task 3: C\n${body}`,
  );
  expect(plan.warnings).toEqual([expect.stringMatching(new RegExp(`^plan.md:6: .*${words}`))]);
  expect(plan.tasks[2].waitsFor).toEqual(['1', '2']);
});

test('2,000 tasks are read, and one more is refused', () => {
  expect(read(planOf(chainOf(2000))).tasks).toHaveLength(2000);
  expect(() => read(planOf(chainOf(2001)))).toThrow('the limit is 2000');
});
