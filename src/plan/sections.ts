// Choosing the shape that a plan has.
import { readFields } from './fields.js';
import { canonical, labelReader, readNumberLabel, readTaskLabel } from './labels.js';
import type { Line } from './markdown.js';
import { Problems } from './plan.js';
import { readHeadingTasks } from './shapes/headings.js';
import { readChecklist, readNumberedList } from './shapes/lists.js';
import type { Sections } from './shapes/shape.js';
import { readTableTasks } from './shapes/table.js';
import { checkForStrays } from './strays.js';
import { PHASE, STEP } from './vocabulary.js';

type Shape = (lines: Line[], problems: Problems) => Sections | undefined;

const readStep = labelReader(STEP);
const readPhase = labelReader(PHASE);
const readAnyWord = labelReader(String.raw`\p{L}{1,20}?`);

/** The plainest evidence comes first: a "Step 1" inside a "Task 1" is no task. */
const SHAPES: Shape[] = [
  (lines) => unlessListed(readHeadingTasks(lines, readTaskLabel), lines),
  readNumberedList,
  (lines) => readHeadingTasks(lines.map(boldAsHeading), readTaskLabel),
  (lines) => readHeadingTasks(lines, readStep),
  (lines) => ifFielded(readHeadingTasks(lines, readNumberLabel)),
  (lines) =>
    ifFielded(readHeadingTasks(lines, (text) => (readPhase(text) ? undefined : readAnyWord(text)))),
  readChecklist,
  readTableTasks,
  (lines) => readHeadingTasks(lines, readPhase),
];

/** Splits a document into its tasks and the lines that belong to no task. */
export function readSections(lines: Line[], problems: Problems): Sections {
  let sections: Sections = { tasks: [], shared: lines };
  for (const shape of SHAPES) {
    if (sections.tasks.length === 0) sections = shape(lines, problems) ?? sections;
  }
  checkForStrays(lines, sections, problems);
  return sections;
}

/** Under a longer list of tasks, a heading such as "Task 1 results" is a note on one of them. */
function unlessListed(sections: Sections, lines: Line[]): Sections | undefined {
  const first = sections.tasks[0]?.heading.number ?? 0;
  const listed = readNumberedList(lines.slice(0, first), new Problems(''))?.tasks ?? [];
  const ids = new Set(listed.map(({ id }) => canonical(id)));
  const areNotes = sections.tasks.every(({ id }) => ids.has(canonical(id)));
  return areNotes && listed.length > sections.tasks.length ? undefined : sections;
}

function boldAsHeading(line: Line): Line {
  if (line.kind !== 'text' || !/^(?:\*\*|__)/.test(line.text)) return line;
  const heading: Line = { ...line, kind: 'heading', level: 6, title: line.text, underlined: false };
  return readTaskLabel(line.text.slice(0, 200)) ? heading : line;
}

/** Any document has numbered headings. They are tasks if most of them have a task's fields. */
function ifFielded(sections: Sections): Sections | undefined {
  const fielded = sections.tasks.filter(({ body }) =>
    readFields(body.filter(({ text }) => !/^\s+\S/.test(text))).some(({ name }) =>
      ['wave', 'blocks', 'blockedBy', 'files'].includes(name),
    ),
  );
  return fielded.length * 2 > sections.tasks.length ? sections : undefined;
}
