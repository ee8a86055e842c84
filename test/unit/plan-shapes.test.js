import { criticalPath, rivalsOf } from '../../src/plan/graph.js';
import { readPlan } from '../../src/plan/read-plan.js';
import { renderPlanGraph } from '../../src/reports/plan-graph.js';

const read = (lines, order) => readPlan(lines.join('\n'), 'plan.md', order);
/** Each task as `id<blockers`, with a `!` if it is done. */
const sketch = (lines, order) =>
  read(lines, order)
    .tasks.map(
      ({ id, waitsFor, done }) => `${id}${done ? '!' : ''}${waitsFor.length ? `<${waitsFor}` : ''}`,
    )
    .join(' ');
const warningLines = (lines) =>
  read(lines).warnings.map((warning) => Number(warning.split(':')[1]));
const [TICKS, MORE_TICKS] = ['```', '````'];

describe('a spec-kit list', () => {
  const lines = [
    '# Tasks: Kiln',
    '- [P] means parallel',
    '## Phase 1: Setup',
    '- [x] T001 Make the folders',
    '- [ ] T002 [P] [US1] Add a gauge in src/gauge.py',
    '- [ ] T003 [P] Add a door in `src/door.py`',
    '- [ ] T004 [P] Test the gauge in src/gauge.py.',
    '## Phase 2: Validation',
    '- [ ] T005 [P] Fire it (depends on T002)',
    '- [ ] T006 Cool it',
    '## Review checklist',
    '- [ ] Every task has an id',
  ];

  test('runs marked neighbours side by side, and the rest in sequence', () => {
    expect(sketch(lines)).toBe('T001! T002<T001 T003<T001 T004<T001 T005<T002,T003,T004 T006<T005');
    expect(read(lines).warnings).toEqual([]);
  });

  test('gives a task its title, its files and its phase', () => {
    const { tasks } = read(lines);
    expect(tasks[1]).toMatchObject({
      title: 'Add a gauge in src/gauge.py',
      files: ['src/gauge.py'],
      waitsBecause: 'parallel',
    });
    expect(tasks[4]).toMatchObject({
      dependsOn: ['T002'],
      text: expect.stringMatching(/^## Phase 2/),
    });
    expect(rivalsOf(tasks).map(String)).toEqual(['', 'T004', '', 'T002', '', '']);
  });
});

test.each(['', '  '])(
  'Kiro sub-tasks that are indented by %j are parts of their task',
  (indent) => {
    const lines = [
      '- [x] 1. Clay',
      `${indent}- [x] 1.1 Dig`,
      `${indent}- [ ]* 1.2 Sieve`,
      '- [-] 2. Pots',
      `${indent}- [ ] 2.1. Throw`,
      '    - _Depends: 1.2_',
      `${indent}- [ ] 2.2 Trim`,
      '    - _Depends: 2.1_',
      '- [ ] 3. Glaze',
      '  - _Depends: 1.1_',
    ];
    expect(sketch(lines)).toBe('1! 2<1 3<1,2');
    expect(read(lines)).toMatchObject({
      warnings: [],
      tasks: [{}, { text: expect.stringContaining('Trim') }, {}],
    });
  },
);

test('a checklist is numbered in order, without its criteria and manual checks', () => {
  const lines = [
    '# Chores',
    '## Shed',
    '- [x] 404 page',
    '- [ ] S3 upload',
    '  - [ ] Retries',
    '',
    '**Acceptance criteria:**',
    '- [ ] It is dry',
    '',
    '- Roof',
    '  - [ ] Tiles',
    '## Manual testing',
    '- [ ] Look at it',
  ];
  expect(read(lines).tasks.map(({ id, title }) => `${id} ${title}`)).toEqual([
    '1 404 page',
    '2 S3 upload',
    '3 Tiles',
  ]);
  expect(warningLines(lines)).toEqual([7, 12]);
});

test.each([
  [
    'numbered boxes with fields',
    [
      '- [ ] 1. **A**',
      '  - **Blocks**: F1-F2',
      '- [ ] 2. B',
      '  - **Blocked By**: None',
      '## Final Verification Wave',
      '- [ ] F1. C',
      '- [ ] F2. D',
    ],
    '1 2 F1<1,2 F2<1,2',
  ],
  [
    'numbers that start again',
    ['## A', '- [ ] 1. a', '- [ ] 2. b', '## B', '- [ ] 1. c'],
    '1 2<1 3<2',
  ],
  ['iterations', ['### Iteration 1: A', '- [x] a', '### Iteration 2: B', '- [ ] b'], '1! 2<1'],
  ['bold paragraphs', ['**Task 1: A**', '', '**Task 2:** B', '- [ ] b'], '1 2<1'],
  [
    'phases that hold only criteria',
    ['## Phase 1: A', '### Success criteria', '- [ ] ok', '## Phase 2: B'],
    '1 2<1',
  ],
  [
    'numbered headings with fields',
    ['## 1.1 A', 'Depends on: none', '- [ ] a', '## 1.2 B', 'Depends on: none'],
    '1.1 1.2',
  ],
  [
    'dashed ids',
    ['## Task 1-1: A', '## Task 1-2: B', '## Task 2-1: C', 'Depends on: Task 1-1'],
    '1-1 1-2<1-1 2-1<1-1',
  ],
  [
    'prefixed ids',
    [
      '## TASK-001: A',
      '## TASK-002: B',
      'Depends on: none',
      '## TASK-003 C',
      'Depends on: TASK-001',
    ],
    'TASK-001 TASK-002 TASK-003<TASK-001',
  ],
  [
    'rows',
    [
      '| ID | Task | Depends on | Status |',
      '|-|-|-|-|',
      '| T1 | A | - | ✅ |',
      '| T2 | B | - | |',
      '| T3 | C | T1 | open |',
    ],
    'T1! T2 T3<T1',
  ],
  [
    'a table of waves',
    [
      '| Wave | Tasks |',
      '|-|-|',
      '| 1 | Task 1, Task 2 |',
      '| 2 | Task 3 |',
      '',
      '## Task 1: A',
      '## Task 2: B',
      '## Task 3: C',
    ],
    '1 2 3<1,2',
  ],
  [
    'a table that knows more than the fields',
    [
      '| Task | Depends on |',
      '|-|-|',
      '| 2 | 1 |',
      '',
      '## Task 1: A',
      '## Task 2: B',
      'Blocked by: none',
    ],
    '1 2<1',
  ],
  [
    'headings that say done',
    [
      '## Task 1: A (done)',
      '## ✅ Task 2: B',
      '## Task 3: C',
      '**Status:** Complete',
      '## Task 4: Mark it as done',
    ],
    '1! 2!<1 3!<2 4<3',
  ],
  [
    'numbers that carry on under a title like a check',
    ['- [ ] 1. A', '## Form Validation', '- [ ] 2. B', '## Verification', '- [ ] 1. It works'],
    '1 2<1',
  ],
  [
    'the tasks of a final wave',
    [
      '- [ ] 1. A',
      '  - Blocks: F1',
      '- [ ] 2. B',
      '  - Blocked by: none',
      '## Final Verification Wave',
      '- [ ] F1. C',
    ],
    '1 2 F1<1,2',
  ],
  [
    'boxes under range headings',
    ['### T001-T002: Clay', '- [ ] T001 A', '- [ ] T002 B'],
    'T001 T002<T001',
  ],
  [
    'boxes above a note on one',
    ['- [x] 1. A', '- [ ] 2. B', '### Task 1 Completion Summary ✅'],
    '1! 2<1',
  ],
  [
    'notes, overviews and a last task',
    [
      '### Tasks 1-2: Both',
      '### Task 1: A - DONE',
      '### Task 1 Summary',
      '### Task 2: B',
      '### Final Task: C',
    ],
    '1! 2<1 last<2',
  ],
  [
    'parts with a status each',
    [
      '## Task 1: A',
      '### Task 1.1: a',
      'Status: Done',
      '### Task 1.2: b',
      '## Task 2: B',
      '### Task 2.1: a',
      'Status: ✅ Completed 2026-01-01',
    ],
    '1 2!<1',
  ],
  [
    'ticks that do not mean done',
    [
      '## Task 1: A',
      'Status: Done (partially)',
      '## Task 2: B',
      '**Before starting:**',
      '- [x] Approved',
    ],
    '1 2<1',
  ],
])('%s are read', (_, lines, expected) => {
  expect(sketch(lines)).toBe(expected);
});

test.each([
  ['a box without an id among tasks', ['- [ ] T001 A', '- [ ] Also this', '- [ ] T002 B'], 2],
  ['boxes outside every task', ['## Task 1: A', '## Extras', '- [ ] One', '- [ ] Two'], 3],
  ['a task without its box', ['- [ ] T001 A', '- T002 B'], 2],
  ['an open step in a ticked task', ['- [x] 1. A', '  - [ ] 1.1 B'], 2],
  ['a tick outside its task', ['- [x] Task 1: A', '## Task 1: A'], 1],
  ['a task that is to leave a test red', ['- [ ] T001 Add a failing test'], 1],
])('%s gets a warning with its line', (_, lines, line) => {
  expect(warningLines(lines)).toEqual([line]);
  expect(read(lines).tasks[0].done).toBe(false);
});

describe('code fences', () => {
  const nested = [`${TICKS}markdown`, `${TICKS}sh`, 'make', TICKS, TICKS];

  test('a task behind a nested fence is recovered, and so is the Acceptance', () => {
    const lines = ['## Task 1: A', ...nested, '**Acceptance:** `make test`', '## Task 2: B'];
    expect(read(lines).tasks).toMatchObject([{ acceptance: ['make test'] }, { id: '2' }]);
    expect(warningLines(lines)).toEqual([8]);
  });

  test.each([
    ['at the end', ['## Task 1: A', `${TICKS}sh`, '## Task 2: B'], '1 2<1', [3]],
    [
      'before another',
      ['## Task 1: A', `${TICKS}sh`, '## Task 2: B', `${TICKS}js`, TICKS],
      '1 2<1',
      [3],
    ],
    ['twice', ['## Task 1: A', TICKS, '## Task 2: B', TICKS, '## Task 3: C'], '1 2<1 3<2', [3]],
    ['in a checklist', ['- [ ] A', TICKS, '- [ ] B'], '1 2<1', [3]],
  ])('a fence that is left open %s hides no task', (_, lines, tasks, warned) => {
    expect([sketch(lines), warningLines(lines)]).toEqual([tasks, warned]);
  });

  test('examples stay examples in a plan whose fences are broken', () => {
    const quoted = [`${MORE_TICKS}md`, '## Task 1: X', '## Task 2: Y', '## Task 7: Z', MORE_TICKS];
    const leaked = [`${TICKS}markdown`, `${TICKS}sh`, TICKS, '## Task 1: X', TICKS];
    const lines = ['## Task 1: A', ...quoted, ...leaked, `${TICKS}sh`, '## Task 2: B'];
    expect(read(lines).tasks.map(({ title }) => title)).toEqual(['A', 'B']);
  });
});

test.each([
  [['src/'], ['src/a/b.ts'], true],
  [['src/**/*.ts'], ['src/a/b.ts'], true],
  [['src/*.{js,ts}'], ['src/b.ts'], true],
  [['src/**'], ['src/a/*.ts'], true],
  [['src/*.ts'], ['src/a/b.ts'], false],
  [['app/[id].ts'], ['app/i.ts'], false],
  [['src'], ['srcs/a.ts'], false],
])('%j and %j keep their tasks apart: %s', (first, second, expected) => {
  const tasks = [first, second].map((files, id) => ({ id: `${id}`, waitsFor: [], files }));
  expect(rivalsOf(tasks)).toEqual(expected ? [['1'], ['0']] : [[], []]);
});

describe('a plan with waves', () => {
  const lines = [
    '## Task 1: A "quoted" [x] end',
    'Wave: 1',
    '## Task 2: B',
    'Wave: 1',
    '## Task 3: C',
    'Wave: 2',
    'Blocked by: 2',
  ];

  test('can be run in a stricter order', () => {
    expect([undefined, 'waves', 'serial'].map((order) => sketch(lines, order))).toEqual([
      '1 2 3<2',
      '1 2 3<1,2',
      '1 2<1 3<2',
    ]);
  });

  test('is drawn with its critical path', () => {
    const { tasks } = read(lines);
    expect(renderPlanGraph(tasks, criticalPath(tasks))).toEqual([
      'flowchart TD',
      '  t1["1: A #34;quoted#34; #91;x#93; end"]',
      '  t2["2: B"]',
      '  t3["3: C"]',
      '  t2 ==> t3',
    ]);
  });
});
