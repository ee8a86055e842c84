import path from 'node:path';
import { some } from '../text.js';
import { readAcceptance, readValidationCommands } from './acceptance.js';
import { readCasting } from './casting.js';
import { fieldsOf, PARALLEL_MARK, readDeclarations, type FieldedSection } from './declarations.js';
import { readPlanLines } from './fences.js';
import { linesOf, readFields } from './fields.js';
import { readFileList } from './file-list.js';
import { canonical } from './labels.js';
import { plainText, readItem, type Line } from './markdown.js';
import { decideOrder } from './order.js';
import { PLAN_LIMITS, Problems, type Plan, type PlanTask, type Strictness } from './plan.js';
import { warnOfOrderInProse } from './prose-order.js';
import { declaresOrder, References } from './references.js';
import { readSections } from './sections.js';
import type { TaskSection } from './shapes/shape.js';
import { tighten } from './stricter.js';
import { readSummary } from './summary.js';
import { readOverview, readTableFields } from './tables.js';
import { isDone } from './ticks.js';

const LEAVES_RED =
  /^(?:write|add|create)\b.{0,20}\bfailing\b(?!.*\b(?:then|and) (?:implement|make|fix))/i;

/** Reads a Markdown plan into its task graph. `file` is the name that messages give it. */
export function readPlan(source: string, file: string, strictness?: Strictness): Plan {
  const problems = new Problems(file);
  const { tasks: found, shared } = readSections(readPlanLines(source, problems), problems);
  checkIds(found, source, problems);

  const references = new References(found, problems);
  const sections = withFields(found, shared, references);
  const declarations = readDeclarations(sections, references, problems);
  const order = tighten(decideOrder(declarations, problems), declarations, strictness, problems);
  const idsOf = (positions: number[] = []): string[] =>
    positions.map((position) => found[position]?.id ?? '');

  const tasks = sections.map((section, position) => ({
    ...readTask(section, problems),
    wave: declarations[position]?.wave ?? null,
    dependsOn: idsOf(declarations[position]?.blockers),
    waitsFor: idsOf(order.waits[position]),
    waitsBecause: order.reasons[position] ?? null,
  }));
  warnOfOrderInProse(found, order.waits, problems);
  const red = tasks.filter(({ done, title }) => !done && LEAVES_RED.test(title));
  if (red[0]) {
    problems.warn(
      red[0].line,
      `Task ${some(red.map(({ id }) => id))}: a test that fails cannot land, so the fixer will go on to make it pass. To avoid that, join each with the task that does.`,
    );
  }

  const heading = shared.find((line) => line.kind === 'heading' && line.level === 1);
  return {
    title: heading?.kind === 'heading' ? plainText(heading.title) : path.parse(file).name,
    context: textOf(shared),
    gates: readValidationCommands(shared, problems),
    warnings: problems.warnings,
    tasks,
  };
}

function checkIds(sections: TaskSection[], source: string, problems: Problems): void {
  if (sections.length === 0) {
    const problem = source.trim() ? 'The plan has no tasks.' : 'The plan is empty.';
    throw problems.error(
      1,
      problem,
      'Give each task a heading such as "### Task 1: Add the cart", or a checkbox',
    );
  }
  const excess = sections[PLAN_LIMITS.tasks];
  if (excess) {
    const problem = `The plan has ${sections.length} tasks; the limit is ${PLAN_LIMITS.tasks}.`;
    throw problems.error(excess.heading.number, problem, 'Split it into several plans');
  }

  const firstLines = new Map<string, number>();
  for (const { id, heading } of sections) {
    const first = firstLines.get(canonical(id));
    if (first) {
      const problem = `Task ${id} is already defined on line ${first}.`;
      throw problems.error(heading.number, problem, 'Give each task an id of its own');
    }
    firstLines.set(canonical(id), heading.number);
  }
}

/** Gives each task its own fields, and those of the plan's tables that it does not have itself. */
function withFields(
  found: TaskSection[],
  shared: Line[],
  references: References,
): FieldedSection[] {
  const sections = found.map((section): FieldedSection => ({
    ...section,
    fields: [...readFields(section.body), ...readTableFields(section.body)],
    overview: [],
  }));
  const ownNames = sections.map(({ fields }) => new Set(fields.map(({ name }) => name)));
  const tasksDeclareOrder = sections.some(({ fields }) => fields.some(declaresOrder));

  for (const { tasks, fields } of readOverview(shared)) {
    const positions = references.listedIn(tasks);
    for (const position of positions) {
      for (const field of fields) {
        const isOrder = declaresOrder(field);
        // The files of a whole wave say nothing about one of its tasks.
        if (positions.length > 1 && !isOrder && field.name !== 'wave') continue;
        if (isOrder && tasksDeclareOrder) sections[position]?.overview.push(field);
        else if (!ownNames[position]?.has(field.name)) sections[position]?.fields.push(field);
      }
    }
  }
  return sections;
}

function readTask(
  section: FieldedSection,
  problems: Problems,
): Omit<PlanTask, 'wave' | 'dependsOn' | 'waitsFor' | 'waitsBecause'> {
  const { heading, body, fields, under } = section;
  const ordering = linesOf([
    ...fieldsOf(section, 'wave', 'status'),
    ...fields.filter(declaresOrder),
  ]);
  const isHeading = heading.kind === 'heading';
  // An item such as "Add retries" means little without the headings above it.
  const place = isHeading ? [] : under.filter(({ level }) => level > 1).map(({ line }) => line);
  const columns = heading.row ? `| ${heading.row.table[0]?.join(' | ')} |\n` : '';
  return {
    id: section.id,
    title: section.title
      .replace(PARALLEL_MARK, '')
      .replace(/^(?: ?\[US\d+\])+/, '')
      .replace(/^[\s:]+/, '')
      .trim(),
    line: heading.number,
    text: `${textOf(place)}\n\n${columns}${textOf([heading, ...body])}`.trim(),
    substance: body
      .filter((line) => !ordering.has(line.number) && !/^\s*-{3,}\s*$/.test(line.text))
      .map((line) => readItem(line.text).rest)
      .join(' ')
      .replace(/\s+/g, ' ')
      .trim(),
    ...readSummary(body),
    done: isDone(section, fields, problems),
    casting: readCasting(fieldsOf(section, 'agent', 'model', 'fallback'), problems),
    ...readFileList(fieldsOf(section, 'files'), isHeading ? '' : readItem(heading.text).rest),
    acceptance: readAcceptance(fieldsOf(section, 'acceptance'), problems),
  };
}

function textOf(lines: Line[]): string {
  return lines
    .map((line) => line.text)
    .join('\n')
    .trim();
}
