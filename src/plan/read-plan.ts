import path from 'node:path';
import { readCasting } from './casting.js';
import { readCommands } from './commands.js';
import { readFields, type Field, type FieldName } from './fields.js';
import { readFileList } from './file-list.js';
import { plainText, readItem, readLines, type Line } from './markdown.js';
import { decideOrder, type Declaration } from './order.js';
import { PLAN_LIMITS, Problems, type Plan, type PlanTask } from './plan.js';
import { warnOfOrderInProse } from './prose-order.js';
import { canonical, declaresOrder, References } from './references.js';
import { readSections, type TaskSection } from './sections.js';

interface FieldedSection extends TaskSection {
  fields: (...names: FieldName[]) => Field[];
}

/** Reads a Markdown plan into its task graph. `file` is the name that messages give it. */
export function readPlan(source: string, file: string): Plan {
  const problems = new Problems(file);
  const { tasks: found, shared } = readSections(readLines(source), problems);
  checkIds(found, source, problems);

  const sections = found.map((section): FieldedSection => {
    const fields = readFields(section.body);
    return {
      ...section,
      fields: (...names) => fields.filter((field) => names.includes(field.name)),
    };
  });
  const declarations = readDeclarations(sections, problems);
  const waits = decideOrder(declarations, problems);
  const idsOf = (positions: number[] = []): string[] =>
    positions.map((position) => found[position]?.id ?? '');

  const tasks = sections.map((section, position) => ({
    ...readTask(section, problems),
    wave: declarations[position]?.wave ?? null,
    dependsOn: idsOf(declarations[position]?.blockers),
    waitsFor: idsOf(waits[position]),
  }));
  warnOfOrderInProse(found, waits, problems);

  const heading = shared.find((line) => line.kind === 'heading' && line.level === 1);
  return {
    title: heading?.kind === 'heading' ? plainText(heading.title) : path.parse(file).name,
    context: textOf(shared),
    gates: readCommands(validationSection(shared), problems, true),
    warnings: problems.warnings,
    tasks,
  };
}

function checkIds(sections: TaskSection[], source: string, problems: Problems): void {
  if (sections.length === 0) {
    const problem = source.trim() ? 'The plan has no tasks.' : 'The plan is empty.';
    throw problems.error(1, problem, 'Give each task a heading such as "### Task 1: Add the cart"');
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

function orderFields(section: FieldedSection): Field[] {
  return section.fields('blockedBy', 'needs', 'blocks').filter(declaresOrder);
}

function readDeclarations(sections: FieldedSection[], problems: Problems): Declaration[] {
  const references = new References(
    sections.map((section) => section.id),
    problems,
  );
  const blockers = sections.map(() => new Set<number>());
  sections.forEach((section, owner) => {
    for (const field of orderFields(section)) {
      for (const other of references.read(field, owner)) {
        if (field.name === 'blocks') blockers[other]?.add(owner);
        else blockers[owner]?.add(other);
      }
    }
  });

  return sections.map((section, position) => ({
    id: section.id,
    line: section.fields('blockedBy')[0]?.line ?? section.heading.number,
    wave: readWave(section, problems),
    blockers: [...(blockers[position] ?? [])].sort((a, b) => a - b),
    hasDependencyField: orderFields(section).length > 0,
  }));
}

function readWave(section: FieldedSection, problems: Problems): number | null {
  const [field] = section.fields('wave');
  if (!field) return section.wave;
  const number = /^(?:wave\s*|w)?(\d+(?:\.\d+)?)/i.exec(plainText(field.value))?.[1];
  if (number) return Number(number);
  const problem = `The wave of Task ${section.id} is "${field.value}", which is not a number.`;
  throw problems.error(field.line, problem, 'Write it as "**Wave:** 2"');
}

function readTask(
  section: FieldedSection,
  problems: Problems,
): Omit<PlanTask, 'wave' | 'dependsOn' | 'waitsFor'> {
  const ordering = linesOf([...section.fields('wave'), ...orderFields(section)]);
  return {
    id: section.id,
    title: section.title,
    line: section.heading.number,
    text: textOf([section.heading, ...section.body]),
    substance: section.body
      .filter((line) => !ordering.has(line.number) && !/^\s*-{3,}\s*$/.test(line.text))
      .map((line) => readItem(line.text).rest)
      .join(' ')
      .replace(/\s+/g, ' ')
      .trim(),
    done: isTicked(section),
    casting: readCasting(section.fields('agent', 'model', 'fallback'), problems),
    ...readFileList(section.fields('files')),
    acceptance: [
      ...new Set(section.fields('acceptance').flatMap((field) => readAcceptance(field, problems))),
    ],
  };
}

function linesOf(fields: Field[]): Set<number> {
  return new Set(
    fields.flatMap(({ line, block }) => [
      line,
      ...block.filter(({ text }) => readItem(text).isItem).map(({ number }) => number),
    ]),
  );
}

/** Every step has a box, and every box is ticked. A ticked prerequisite is no step. */
function isTicked(section: FieldedSection): boolean {
  const needs = linesOf(section.fields('needs', 'blockedBy'));
  const prose = section.body.filter((line) => line.kind === 'text' && !needs.has(line.number));
  const boxes = prose.flatMap((line) => readItem(line.text).box ?? []);
  const hasOtherSteps = prose.some(({ text }) => /^(?:\d+[.)] +(?!\[)|\*{0,2}step \d)/i.test(text));
  return boxes.length > 0 && boxes.every(Boolean) && !hasOtherSteps;
}

function readAcceptance(field: Field, problems: Problems): string[] {
  const warned = problems.warnings.length;
  const label: Line = { kind: 'text', number: field.line, text: field.value };
  const commands = readCommands([label, ...field.block], problems, false);
  if (commands.length === 0 && problems.warnings.length === warned) {
    problems.warn(
      field.line,
      'This Acceptance names no command, so it is not a gate. Add a line "- Run: `command`".',
    );
  }
  return commands;
}

function validationSection(shared: Line[]): Line[] {
  const start = shared.findIndex(
    (line) =>
      line.kind === 'heading' && /^\W*validation commands?\W*$/i.test(plainText(line.title)),
  );
  if (start < 0) return [];
  const rest = shared.slice(start + 1);
  const heading = shared[start];
  const level = heading?.kind === 'heading' ? heading.level : 0;
  const end = rest.findIndex(
    (line) =>
      line.kind === 'heading' && (line.level <= level || /^\W*(?:wave|tasks)\b/i.test(line.title)),
  );
  return end < 0 ? rest : rest.slice(0, end);
}

function textOf(lines: Line[]): string {
  return lines
    .map((line) => line.text)
    .join('\n')
    .trim();
}
