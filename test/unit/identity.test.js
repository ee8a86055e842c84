import * as fc from 'fast-check';
import { findEdition } from '../../src/git/edition.js';
import { commitMessage, matchTasks, NO_TEXT, tasksIn } from '../../src/git/trailers.js';
import { parsePs } from '../../src/processes/table.js';
import { idWords } from '../../src/text.js';

test('trailers of format 1 are read, also from a squashed commit, and a later format is refused', () => {
  const trailers = (id, format = 1) =>
    `Dig\n\nKept-Plan: docs/plan.md\nKept-Edition: 2 A garden\nKept-Task: ${id}\nKept-Title: Dig\nKept-Text: 0a1b\nKept-Format: ${format}\n`;
  const task = {
    id: '3a',
    title: 'Dig',
    fingerprint: '0a1b',
    edition: { number: 2, title: 'A garden' },
  };
  expect(commitMessage('Dig', 'docs/plan.md', task)).toBe(trailers('3a'));
  expect(
    tasksIn(`${trailers('3a')}\n${trailers(4)}`.replace(/^/gm, '    '), 'docs/plan.md'),
  ).toEqual([task, { ...task, id: '4' }]);
  expect(tasksIn(trailers(1), 'plan.md')).toEqual([]);
  expect(() => tasksIn(trailers(1, 2), 'docs/plan.md')).toThrow('newer kept');
});

test('however a plan is renumbered, each landed task is matched with its own commit and no other task is', async () => {
  const tasks = fc.array(
    fc.record({
      title: fc.constantFrom('Dig', 'Sow', 'Weed'),
      hasLanded: fc.boolean(),
      rank: fc.nat(),
    }),
    { maxLength: 10 },
  );
  await fc.assert(
    fc.property(tasks, (list) => {
      const before = list.map((task, index) => ({
        ...task,
        id: String(index),
        fingerprint: `text ${index}`,
      }));
      const after = before
        .toSorted((a, b) => a.rank - b.rank)
        .map((task, index) => ({ ...task, id: String(index) }));
      const matched = matchTasks(
        after,
        before.filter((task) => task.hasLanded),
      );
      expect(after.map((_, position) => matched.get(position)?.fingerprint)).toEqual(
        after.map((task) => (task.hasLanded ? task.fingerprint : undefined)),
      );
    }),
  );
});

test.each([
  ['extended', 'Garden', 'a b c d e', true, 1],
  ['cut down to what has landed', 'Orchard', 'a', true, 1],
  ['under a new heading, and extended', 'Orchard', 'a b c d e', true, 1],
  ['under a new heading, with a task gone', 'Orchard', 'a b c e', false, 2],
  ['under a new heading, with a task edited', 'Orchard', 'a b c d!', false, 2],
  ['mostly rewritten before its merge', 'garden', 'a e f', false, 1],
  ['half rewritten after its merge', 'Garden', 'a b e', true, 2],
  ['with the same titles and new texts after its merge', 'Garden', 'a! b! c! d!', true, 2],
  ['with one task replaced after its merge', 'Garden', 'a b c e', true, 1],
])('a plan %s', async (_, title, now, isMerged, number) => {
  const tasksOf = (words) =>
    words.split(' ').map((word, id) => ({ id: String(id), title: word[0], fingerprint: word }));
  const fix = { id: 'final', title: 'Mend the final check', fingerprint: NO_TEXT };
  const edition = { number: 1, title: 'Garden' };
  const landed = [fix, ...tasksOf('a b c d')].map((task) => ({ ...task, edition }));
  const found = await findEdition({ title, tasks: tasksOf(now) }, landed, async () => isMerged);
  expect(found).toEqual({ edition: { number, title }, replaces: number > 1 ? edition : undefined });
});

test("macOS's ps gives each live process with its start time and environment", () => {
  const rows =
    parsePs(`  412     1   412 Ss   Mon Mar  2 09:15:04 2026     /bin/sh -c sleep 5 HOME=/Users/a MARK=run/1/
  413   412   412 Z    Mon Mar  2 09:15:05 2026     (sleep)
`);
  expect(rows).toMatchObject([
    { pid: 412, parent: 1, group: 412, started: 'Mon Mar  2 09:15:04 2026' },
  ]);
  expect(['MARK=run/1/', 'MARK=run/10/'].map(rows[0].hasInEnvironment)).toEqual([true, false]);
});

test.each([
  ['2031-03-04 Tax_Report (v2)', '2031-03-04-tax-report-v2'],
  ['Caf\u00e9 & cafe\u0301', 'cafe-cafe'],
  ['извештај', ''],
  [`${'a'.repeat(29)} b`, 'a'.repeat(29)],
])('a stored id spells %j as %j', (name, words) => {
  expect(idWords(name, 30)).toBe(words);
});
