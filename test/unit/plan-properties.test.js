import * as fc from 'fast-check';
import { BadInput } from '../../src/errors.js';
import { ancestorsOf } from '../../src/plan/order.js';
import { readPlan } from '../../src/plan/read-plan.js';

const graphs = fc
  .array(fc.record({ picks: fc.array(fc.nat(), { maxLength: 3 }), done: fc.boolean() }), {
    minLength: 1,
    maxLength: 12,
  })
  .map((tasks) =>
    tasks.map(({ picks, done }, index) => ({
      id: index + 1,
      done,
      blockers:
        index === 0 ? [] : [...new Set(picks.map((n) => 1 + (n % index)))].sort((a, b) => a - b),
    })),
  );

const box = (done) => `- [${done ? 'x' : ' '}]`;
const LANGUAGES = [
  { task: 'Task', labels: ['Blocked by', 'Files', 'Acceptance'], none: 'none', joiner: ', ' },
  {
    task: 'TASK',
    labels: ['DEPENDS ON', 'files', 'Acceptance criteria'],
    none: '—',
    joiner: ' and ',
  },
  {
    task: 'task',
    labels: ['Dependencies', 'Files touched', 'acceptance'],
    none: 'n/a',
    joiner: ';',
  },
  {
    task: 'Tarea',
    labels: ['Depende de', 'Archivos', 'Aceptación'],
    none: 'Ninguna',
    joiner: ' y ',
  },
  {
    task: 'Aufgabe',
    labels: ['Abhängig von', 'Dateien', 'Akzeptanzkriterien'],
    none: 'keine',
    joiner: ' und ',
  },
  { task: 'Задача', labels: ['Зависит от', 'Файлы', 'Приёмка'], none: 'нет', joiner: ', ' },
  { task: '任务', labels: ['依赖', '文件', '验收标准'], none: '无', joiner: '、' },
];
const HEADINGS = [
  ...[
    '## @ #: Work',
    '### @ # — Work',
    '#### @ #. Work',
    '### **@ #:** Work',
    '###   @\u00a0#：Work',
    '**@ #: Work**',
  ].map((pattern) => ({ id, done }, word) => [
    pattern.replace('@', word).replace(/#(?!.*#)/, id),
    `${box(done)} Do it`,
    '',
  ]),
];
const ITEMS = [
  ({ id, done }) => [`${box(done)} ${id}. Work`],
  ({ id, done }) => [`${box(done).toUpperCase()}  **T00${id}** Work`],
  ({ id, done }, word) => [`* ${box(done).slice(2)} ${word} ${id}: Work`],
];
const FIELDS = [
  (pairs) => pairs.map(([label, value]) => `**${label}:** ${value}`),
  (pairs) => pairs.map(([label, value]) => `- __${label}__: ${value}`),
  (pairs) => pairs.map(([label, value]) => `${label} : ${value}`),
  (pairs) => pairs.flatMap(([label, value]) => [`**${label}：**`, `- ${value}`, '']),
  (pairs) => [
    '',
    '| | |',
    '|-|-|',
    ...pairs.map(([label, value]) => `| **${label}** | ${value} |`),
    '',
  ],
  (pairs) => [
    '',
    ...[pairs.map(([label]) => label), ['-', '-', '-'], pairs.map(([, value]) => value)].map(
      (cells) => `| ${cells.join(' | ')} |`,
    ),
    '',
  ],
];

const spellings = fc.record({
  start: fc.constantFrom(...HEADINGS, ...ITEMS),
  fields: fc.constantFrom(...FIELDS),
  language: fc.constantFrom(...LANGUAGES),
  reference: fc.constantFrom('@ ', 'T', ''),
  fence: fc.constantFrom([], ['```md', '### Task 1: An example', '- [ ] T001 Another', '```']),
  lineEnd: fc.constantFrom('\n', '\r\n', '  \n', '\r'),
});

function spell(graph, { start, fields, language, reference, fence, lineEnd }) {
  const { task: word, labels, none, joiner } = language;
  const indent = ITEMS.includes(start) ? '  ' : '';
  return graph
    .flatMap((task) => {
      const blockers = task.blockers.map((id) => reference.replace('@', word) + id).join(joiner);
      const values = [blockers || none, `\`src/${task.id}.c\``, `\`make check-${task.id}\``];
      const body = [
        ...fields(labels.map((label, index) => [label, values[index]])),
        '',
        'For instance',
        '',
        ...fence,
      ];
      return [...start(task, word), ...body.map((line) => indent + line), ''];
    })
    .join(lineEnd);
}

test('every spelling reads back the same', async () => {
  await fc.assert(
    fc.property(graphs, spellings, (graph, style) => {
      const { tasks, warnings } = readPlan(spell(graph, style), 'plan.md');
      const number = (id) => Number(id.replace('T', ''));
      expect(warnings).toEqual([]);
      expect(
        tasks.map(({ id, title, done, waitsFor, files, acceptance }) => [
          number(id),
          title,
          done,
          waitsFor.map(number),
          files,
          acceptance,
        ]),
      ).toEqual(
        graph.map(({ id, done, blockers }) => [
          id,
          'Work',
          done,
          blockers,
          [`src/${id}.c`],
          [`make check-${id}`],
        ]),
      );
    }),
    { numRuns: 400 },
  );
});

test('a stricter order keeps every dependency, and --serial leaves no two tasks side by side', async () => {
  await fc.assert(
    fc.property(
      graphs,
      spellings,
      fc.boolean(),
      fc.constantFrom('serial', 'waves'),
      (graph, style, isReversed, order) => {
        const { tasks } = readPlan(
          spell(isReversed ? graph.toReversed() : graph, style),
          'plan.md',
          order,
        );
        const at = (id) => tasks.findIndex((task) => task.id === id);
        const ancestors = ancestorsOf(tasks.map((task) => task.waitsFor.map(at)));
        tasks.forEach((task, position) => {
          expect(task.dependsOn.filter((id) => !ancestors[position].has(at(id)))).toEqual([]);
          for (let other = 0; order === 'serial' && other < position; other++)
            expect(ancestors[position].has(other)).toBe(!ancestors[other].has(position));
        });
      },
    ),
  );
});

test('fences that are nested or left open never hide a task', async () => {
  const bodies = fc.constantFrom(
    '',
    '```sh\nmake\n```',
    '```sh\nmake',
    '```markdown\n```js\nx\n```\n```',
    '```\nx\n```',
    '~~~text\nx',
  );
  await fc.assert(
    fc.property(
      fc.array(fc.array(bodies, { maxLength: 2 }), { minLength: 1, maxLength: 8 }),
      (tasks) => {
        const text = tasks.map((body, index) => `### Task ${index + 1}: Work\n${body.join('\n')}`);
        expect(readPlan(text.join('\n'), 'plan.md').tasks).toHaveLength(tasks.length);
      },
    ),
    { numRuns: 500 },
  );
});

const PIECES = [
  '### Task 1: A',
  '## Task 2',
  '## Phase 1',
  '**Wave:** 2',
  '**Blocks:** 1',
  '**Blocked by:**',
  '**Files:**',
  '**Acceptance:**',
  '- Run: `',
  '```',
  '```md',
  '---',
  '- [x]',
  '- [ ] T001 [P] ',
  '- [ ] 1.1 ',
  '| Task | Depends on |\n|-|-|\n',
  '| 1 | 2 |',
  '<!--',
  '`*`',
  '(depends on T1',
  '  ',
  '\n',
  '\n',
  '\n',
];

function readOrRefuse(text) {
  try {
    expect(readPlan(text, 'plan.md').tasks.length).toBeGreaterThan(0);
  } catch (error) {
    expect(error).toBeInstanceOf(BadInput);
  }
}

test('any jumble of lines is read or refused, and never crashes', async () => {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...PIECES), weight: 5 },
    fc.string({ unit: 'binary' }),
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (parts) =>
      readOrRefuse(parts.join('')),
    ),
    { numRuns: 500 },
  );
});

// A pattern that backtracks would take minutes on these.
test('a long run of any piece does not hang the reader', async () => {
  const pieces = fc.constantFrom(
    ...PIECES,
    '(',
    '*',
    '_',
    '1, ',
    '[',
    ' ',
    'a/',
    'a: ',
    '**Status:** a',
  );
  await fc.assert(
    fc.property(
      fc.constantFrom('## Task 1: A\n', '- [ ] A'),
      pieces,
      pieces,
      (start, lead, piece) =>
        readOrRefuse(start + lead + piece.repeat(40_000 / piece.length) + 'x'),
    ),
    { numRuns: 40 },
  );
});
