import type { Field } from './fields.js';
import { plainText, readItem } from './markdown.js';
import type { Problems } from './plan.js';
import { ID } from './sections.js';

const ONE = String.raw`(?:tasks? ?)?#?(${ID}|(?<=tasks? )[a-z])(?![\p{L}\p{N}])`;
const REFERENCE = new RegExp(String.raw`^${ONE}(?: ?(?:[-–—]|\.\.\.?|to|through) ?${ONE})?`, 'iu');
const SEPARATOR = /^(?:[\s,;&+/|·]|and\b)+/i;
const NOTHING = /^(?:[-–—∅ ]*$|[-–—]+\s*[|·]$|none\b|nothing\b|no\b|n\/?a\b)/i;
const ALL_BEFORE =
  /^all(?: (?:the )?(?:previous|prior|preceding|earlier|above))?(?: tasks)?(?: above)?\.?$/i;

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
    const items = field.block.map((line) => readItem(line.text));
    const wrapped = /(,|\band)$/.test(field.value);
    const below = items.filter((item) => wrapped || !field.value || item.isItem);
    const listed = below
      .filter((item) => item.box === undefined)
      .map((item) => plainText(item.rest));
    const continuations = field.value ? listed.filter((entry) => REFERENCE.test(entry)) : listed;
    return [plainText(field.value), ...continuations].flatMap((entry) =>
      this.readEntry(entry, field, owner),
    );
  }

  private readEntry(entry: string, field: Field, owner: number): number[] {
    let rest = entry
      .replace(/\([^()]*\)/g, ' ')
      .replace(/\s+/g, ' ')
      .trim();
    if (NOTHING.test(rest)) return [];
    if (field.name === 'blockedBy' && ALL_BEFORE.test(rest)) return range(0, owner - 1);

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
    const mentioned = [
      ...rest.matchAll(new RegExp(String.raw`\b(?:tasks? ?|t(?=\d)|, )(${ID})\b`, 'gi')),
    ];
    const isUnclear = mentioned.some(([, id = '']) => {
      const position = this.positions.get(canonical(id));
      return position !== owner && (position === undefined || !named.has(position));
    });
    if (named.size === 0 || isUnclear) {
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
