import { entriesOf, type Field } from './fields.js';
import { plainText } from './markdown.js';
import type { Problems } from './plan.js';
import { ID } from './sections.js';

const ONE = String.raw`(?:tasks? ?)?#?(${ID}|(?<=tasks? )[a-z])(?![\p{L}\p{N}])`;
const REFERENCE = new RegExp(
  String.raw`^${ONE}(?:(?! [-–—] \d+ (?!and\b)\p{L}) ?(?:[-–—]|\.\.\.?|to|through) ?${ONE})?`,
  'iu',
);
const CONTINUATION = /^(?:tasks? ?#?|t)\d|^\d+[a-z]?(?:$|[,–-]| \(| and )/i;
const SEPARATOR = /^(?:[\s,;&+/|·]|and\b)+/i;
const NOTHING = /^(?:[-–—∅ ]*$|[-–—]+\s*[|·]$|none\b|nothing\b|no\b|n\/?a\b)/i;
const ALL_BEFORE =
  /^all(?: (?:the )?(?:previous|prior|preceding|earlier|above))?(?: tasks)?(?: above)?\.?$/i;

const MENTION = new RegExp(String.raw`(?:\btasks? ?|\bt(?=\d)|, |\band )(${ID})\b`, 'gi');

function namesTasks(entry: string): boolean {
  return /\btasks? ?#?\d|^t?\d+[a-z]?(?:$|[,–-]| and )/i.test(entry) || ALL_BEFORE.test(entry);
}

/** Whether a field is about the order of tasks. "Dependencies: zod" is not. */
export function declaresOrder(field: Field): boolean {
  if (field.name !== 'needs') return field.name === 'blocks' || field.name === 'blockedBy';
  return entriesOf(field)
    .map(plainText)
    .some((entry) => NOTHING.test(entry) || namesTasks(entry));
}

/** Turns what a dependency field says into the positions of the tasks that it names. */
export class References {
  private readonly positions = new Map<string, number>();

  constructor(
    private readonly ids: string[],
    private readonly problems: Problems,
  ) {
    ids.forEach((id, position) => this.positions.set(canonical(id), position));
  }

  read(field: Field, owner: number): number[] {
    const [first = '', ...below] = entriesOf(field).map(plainText);
    // Under a value, a line continues the list only if it reads like one. Otherwise it is the task's text.
    const listed = below.filter(
      (entry) => !field.value || CONTINUATION.test(entry.replace(SEPARATOR, '')),
    );
    const entries = [first, ...listed].filter(
      (entry) => field.name !== 'needs' || namesTasks(entry),
    );
    return entries.flatMap((entry) => this.readEntry(entry, field, owner));
  }

  private readEntry(entry: string, field: Field, owner: number): number[] {
    let rest = entry
      .replace(/\([^()]*\)/g, ' ')
      .replace(/\s+/g, ' ')
      .replace(SEPARATOR, '')
      .trim();
    if (field.name !== 'blocks' && ALL_BEFORE.test(rest)) return range(0, owner - 1);
    const saysNothing = NOTHING.test(rest);

    const named = new Set<number>();
    for (
      let match;
      (match = REFERENCE.exec(rest));
      rest = rest.slice(match[0].length).replace(SEPARATOR, '')
    ) {
      const [, first = '', last = first] = match;
      const from = this.find(first, field, owner);
      const to = this.find(last, field, owner);
      for (const position of this.between(from, to, field)) named.add(position);
    }

    // A remark may follow the list. One that names a further task could be read two ways.
    const remark = rest.replace(/\b(?:parallel|independent|alongside|concurrent).*/i, '');
    const isUnclear = [...remark.matchAll(MENTION)].some(([, id = '']) => {
      const position = this.positions.get(canonical(id));
      return position !== owner && (position === undefined || !named.has(position));
    });
    if ((named.size === 0 && !saysNothing) || isUnclear) {
      throw this.problems.error(
        field.line,
        `Cannot tell which tasks "${entry.slice(0, 80)}" means.`,
        'Write a list such as "Task 1, Tasks 3-5" or "none", with any remark in parentheses',
      );
    }
    return [...named];
  }

  private find(id: string, field: Field, owner: number): number {
    const position = this.positions.get(canonical(id));
    if (position !== undefined) return position;
    const [verb, label] =
      field.name === 'blocks' ? ['blocks', 'Blocks'] : ['is blocked by', 'Blocked by'];
    const known =
      this.ids.length <= 12 ? this.ids.join(', ') : `${this.ids[0]} to ${this.ids.at(-1)}`;
    throw this.problems.error(
      field.line,
      `Task ${this.ids[owner]} ${verb} Task ${id}, but the plan has no such task (it has ${known}).`,
      `Fix the "${label}" line`,
    );
  }

  /** A range goes by the ids' own order, which need not be the document's. */
  private between(from: number, to: number, field: Field): number[] {
    if (from === to) return [from];
    this.sorted ??= range(0, this.ids.length - 1).sort((a, b) =>
      BY_NUMBER.compare(canonical(this.ids[a] ?? ''), canonical(this.ids[b] ?? '')),
    );
    const [start, end] = [this.sorted.indexOf(from), this.sorted.indexOf(to)];
    if (start < end) return this.sorted.slice(start, end + 1);
    const problem = `The range ${this.ids[from]}-${this.ids[to]} runs backwards.`;
    throw this.problems.error(field.line, problem, 'Put the lower id first');
  }

  private sorted: number[] | undefined;
}

const BY_NUMBER = new Intl.Collator('en', { numeric: true });

/** T5, t05 and 5 name one task. */
export function canonical(id: string): string {
  return id.toLowerCase().replace(/^t?0*(?=\d)/, '');
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, offset) => from + offset);
}
