// What each task says about its place in the order.
import { BadInput } from '../errors.js';
import type { Field, FieldName } from './fields.js';
import { plainText } from './markdown.js';
import type { Declaration } from './order.js';
import type { Problems } from './plan.js';
import { declaresOrder, type Named, type References } from './references.js';
import { waveAbove, type TaskSection } from './shapes/shape.js';
import { FIELD_LABELS, TASK, WAVE } from './vocabulary.js';

export interface FieldedSection extends TaskSection {
  fields: Field[];
  /** From a table of all tasks, where the task's own fields say something too. */
  overview: Field[];
}

export function fieldsOf({ fields }: { fields: Field[] }, ...names: FieldName[]): Field[] {
  return fields.filter((field) => names.includes(field.name));
}

/** spec-kit's `[P]` and Kiro's `(P)`. */
export const PARALLEL_MARK = /(?<=^(?:\[\w{1,8}\] ?){0,3})(?:\[P\]|\(P\))|(?:\[P\]|\(P\))$/;

const ORDER_IN_TITLE = new RegExp(
  String.raw`(?:\b${FIELD_LABELS.blockedBy}|[(（;] ?${FIELD_LABELS.needs})[:：]? ?((?:${TASK} ?|t-?|(?<=\([^()]{0,30}))\d[^)）]{0,300})`,
  'giu',
);
const WAVE_NUMBER = new RegExp(String.raw`^(?:${WAVE}\s*|w)?(\d+(?:\.\d+)?)`, 'iu');
const FINAL_WAVE = /^\W*(?:final(?: \w+)? wave|wave final)\b/i;
const LAST_WAVE = Number.MAX_SAFE_INTEGER;

export function readDeclarations(
  sections: FieldedSection[],
  references: References,
  problems: Problems,
): Declaration[] {
  const isList = sections.some(({ heading }) => heading.kind === 'text' && !heading.row);
  const hasMarks = sections.some(({ title }) => PARALLEL_MARK.test(title));
  const tasks = sections.map((section) => ({
    id: section.id,
    line: fieldsOf(section, 'blockedBy')[0]?.line ?? section.heading.number,
    wave: readWave(section, problems),
    blockers: new Set<number>(),
    alsoAfter: new Set<number>(),
    hasDependencyField: false,
    // In a list that marks what is parallel, the rest is in sequence.
    keepsPlace: isList && hasMarks,
    parallelFrom: undefined as number | undefined,
  }));
  const link = (
    list: 'blockers' | 'alsoAfter',
    field: Field,
    owner: number,
    others: number[],
  ): void => {
    for (const other of others) {
      if (field.name === 'blocks') tasks[other]?.[list].add(owner);
      else tasks[owner]?.[list].add(other);
    }
  };

  for (const [owner, task] of tasks.entries()) {
    const section = sections[owner] as FieldedSection;
    for (const field of section.fields.filter(declaresOrder)) {
      const named = references.read(field, owner);
      link('blockers', field, owner, named.tasks);
      const isBlocks = field.name === 'blocks';
      link(
        'alsoAfter',
        field,
        owner,
        named.mentioned.filter((other) => isBlocks === other > owner),
      );
      if (named.unclear) warnOfUnclear(field, named, task.id, problems);
      if ((named.unclear && !isBlocks) || (field.isAside && isList)) task.keepsPlace = true;
      task.hasDependencyField = true;
    }
    for (const field of section.overview.filter(declaresOrder))
      link(
        'alsoAfter',
        field,
        owner,
        leniently(() => references.read(field, owner).tasks),
      );

    const inTitle = [...section.title.matchAll(ORDER_IN_TITLE)].flatMap(([, list = '']) =>
      references.listedIn(list),
    );
    for (const other of inTitle) if (other !== owner) task.blockers.add(other);
    if (inTitle.length > 0 && !task.hasDependencyField) task.keepsPlace = true;

    const sharesList = sections[owner - 1]?.under.at(-1) === section.under.at(-1);
    const isFinal = section.under.some(({ text }) => FINAL_WAVE.test(text));
    if (isFinal) task.keepsPlace = true;
    if (isFinal || PARALLEL_MARK.test(section.title))
      task.parallelFrom = (sharesList ? tasks[owner - 1]?.parallelFrom : undefined) ?? owner;
  }

  const lastWave = tasks.reduce(
    (last, { wave }) => (wave === LAST_WAVE ? last : Math.max(last, wave ?? 0)),
    0,
  );
  const sorted = (set: Set<number>): number[] => [...set].sort((a, b) => a - b);
  return tasks.map((task) => ({
    ...task,
    wave: task.wave === LAST_WAVE ? Math.floor(lastWave) + 1 : task.wave,
    blockers: sorted(task.blockers),
    alsoAfter: sorted(task.alsoAfter),
  }));
}

/** A summary that cannot be read changes nothing: the tasks' own fields have been. */
function leniently(read: () => number[]): number[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof BadInput) return [];
    throw error;
  }
}

function warnOfUnclear(
  field: Field,
  { unclear = '' }: Named,
  id: string,
  problems: Problems,
): void {
  const effect =
    field.name === 'blocks'
      ? 'only the tasks that it names wait for it'
      : `Task ${id} waits for all that comes before it`;
  problems.warn(
    field.line,
    `Cannot tell which tasks "${unclear.slice(0, 80)}" means, so ${effect}. Write a list such as "Task 1, Tasks 3-5" or "none", with any remark in parentheses.`,
  );
}

function readWave(section: FieldedSection, problems: Problems): number | null {
  const [field] = fieldsOf(section, 'wave');
  const text = plainText(field?.value ?? '');
  const number = WAVE_NUMBER.exec(text)?.[1];
  if (number) return Number(number);
  if (/^(?:wave )?(?:final|last)\b/i.test(text)) return LAST_WAVE;
  if (field)
    problems.warn(
      field.line,
      `The wave of Task ${section.id} is "${text.slice(0, 80)}", which is not a number, so it is not used. Write it as "**Wave:** 2".`,
    );
  return waveAbove(section);
}
