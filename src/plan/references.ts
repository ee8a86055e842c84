import { entriesOf, type Field } from './fields.js';
import { canonical, compareIds, ID, ID_END } from './labels.js';
import { plainText } from './markdown.js';
import type { Problems } from './plan.js';
import { AND, NONE, PHASE, TASK, WAVE } from './vocabulary.js';

const pattern = (source: string, flags = ''): RegExp => new RegExp(source, `iu${flags}`);

const ONE = String.raw`(?:${TASK} ?)?#?(${ID}|(?<=${TASK} )[a-z](?:\.\d+)?|(?<=${TASK} ?)[一二三四五六七八九十]{1,3})${ID_END}`;
const REFERENCE = pattern(
  String.raw`^${ONE}(?:(?! [-–—] \d+ (?!and\b)\p{L}) ?(?:[-–—~～〜]|\.\.\.?|…|to|through|thru|[至到]) ?${ONE})?`,
);
const DASHED = pattern(String.raw`^(?:${TASK} ?)?(\d+-\d+)${ID_END}`);
const CONTINUATION = pattern(String.raw`^(?:${TASK} ?#?|t)\d|^\d+[a-z]?(?:$|[,–-]| \(| and )`);
const SEPARATOR = pattern(String.raw`^(?:[\s,;&+/|·，、；[\]]|${AND})+`);
const NOTHING = pattern(String.raw`^(?:[-–—∅ [\]]*$|[-–—]+\s*[|·]$|\(?${NONE})`);
const everyTask = (side: string): RegExp =>
  pattern(
    String.raw`^(?:all|every(?:thing)?)(?: (?:of )?(?:the )?(?:${side}))?(?: tasks?)?(?: (?:${side}))?(?: (?:complete|done))?\.?$`,
  );
const ALL_BEFORE = everyTask('previous|prior|preceding|earlier|above|other');
const ALL_AFTER = everyTask('subsequent|following|later|remaining|below|other|else');
const A_GROUP = pattern(String.raw`^(?:all|every\w*|${WAVE}s?|${PHASE}s?)\b`);
const PREVIOUS = /^(?:the )?(?:previous|prior|preceding) task\.?$/i;
const NAMES_TASKS = pattern(
  String.raw`(?:^|\P{Script=Latin})(?:${TASK}[ _-]?#?|t-?)\d|^\d+(?:\.\d+)?[a-z]?(?:$|[,;、–-]| ?${AND} ?\d| \()`,
);
const MENTION = pattern(String.raw`(?:${TASK} ?|\bt(?=\d)|, |\b(?:and|or) )(${ID})${ID_END}`, 'g');

function namesTasks(entry: string): boolean {
  return NAMES_TASKS.test(entry) || ALL_BEFORE.test(entry) || PREVIOUS.test(entry);
}

/** Whether a field is about the order of tasks. "Dependencies: zod" is not. */
export function declaresOrder(field: Field): boolean {
  if (field.name !== 'needs') return field.name === 'blocks' || field.name === 'blockedBy';
  return entriesOf(field)
    .map(plainText)
    .some((entry) => NOTHING.test(entry) || namesTasks(entry));
}

/** What a field says about other tasks, by their positions in the plan. */
export interface Named {
  tasks: number[];
  /** Tasks in a remark, which it may or may not mean. */
  mentioned: number[];
  /** The words that are neither a list of tasks nor "none". */
  unclear?: string;
}

/** Turns what a dependency field says into the positions of the tasks that it names. */
export class References {
  private readonly positions = new Map<string, number>();
  private readonly ids: string[];
  private sorted: number[] | undefined;

  constructor(
    tasks: { id: string; parts: string[] }[],
    private readonly problems: Problems,
  ) {
    this.ids = tasks.map(({ id }) => id);
    tasks.forEach(({ parts }, position) => {
      for (const part of parts) this.positions.set(canonical(part), position);
    });
    this.ids.forEach((id, position) => this.positions.set(canonical(id), position));
  }

  read(field: Field, owner: number): Named {
    const [first = '', ...below] = entriesOf(field).map(plainText);
    // Under a value, a line continues the list only if it reads like one. Otherwise it is the task's text.
    const listed = below.filter(
      (entry) => !field.value || CONTINUATION.test(entry.replace(SEPARATOR, '')),
    );
    const all = [first, ...listed]
      .filter((entry) => field.name !== 'needs' || namesTasks(entry))
      .map((entry) => this.readEntry(entry, field, owner));
    return {
      tasks: all.flatMap(({ tasks }) => tasks),
      mentioned: all.flatMap(({ mentioned }) => mentioned),
      unclear: all.find(({ unclear }) => unclear)?.unclear,
    };
  }

  /** The tasks that some text starts by listing, less any that the plan does not have. */
  listedIn(text: string): number[] {
    const spans = this.spansIn(withoutRemarks(text)).spans;
    return spans.flatMap(([first, last]) => {
      const [from, to] = [
        this.positions.get(canonical(first)),
        this.positions.get(canonical(last)),
      ];
      return from === undefined || to === undefined ? [] : this.between(from, to);
    });
  }

  private spansIn(text: string): { spans: [first: string, last: string][]; rest: string } {
    const spans: [string, string][] = [];
    for (let rest = text; ;) {
      // "1-2" is a range, unless a task has that id.
      const dashed = DASHED.exec(rest);
      const match = dashed && this.positions.has(dashed[1] ?? '') ? dashed : REFERENCE.exec(rest);
      if (!match) return { spans, rest };
      const [whole, first = '', last = first] = match;
      spans.push([first, last]);
      rest = rest.slice(whole.length).replace(SEPARATOR, '');
    }
  }

  private readEntry(entry: string, field: Field, owner: number): Named {
    const list = withoutRemarks(entry);
    const isBlocks = field.name === 'blocks';
    if (isBlocks && ALL_AFTER.test(list))
      return { tasks: range(owner + 1, this.ids.length - 1), mentioned: [] };
    if (!isBlocks && ALL_BEFORE.test(list)) return { tasks: range(0, owner - 1), mentioned: [] };
    if (!isBlocks && PREVIOUS.test(list))
      return { tasks: range(0, owner - 1).slice(-1), mentioned: [] };

    const { spans, rest } = this.spansIn(list);
    const tasks = spans.flatMap(([first, last]) => {
      const [from, to] = [this.find(first, field, owner), this.find(last, field, owner)];
      const between = this.between(from, to);
      if (between.length === 0)
        throw this.problems.error(
          field.line,
          `The range ${first}-${last} runs backwards.`,
          'Put the lower id first',
        );
      // One part of a task may wait for another.
      return canonical(first) === canonical(this.ids[owner] ?? '') && first === last
        ? between
        : between.filter((position) => position !== owner);
    });

    // A remark may follow the list. One that names a further task could be read two ways.
    const remark = rest.replace(/\b(?:parallel|independent|alongside|concurrent).*/i, '');
    const mentioned = [...remark.matchAll(MENTION)]
      .flatMap(([, id = '']) => this.positions.get(canonical(id)) ?? [])
      .filter((position) => position !== owner && !tasks.includes(position));
    const isList = spans.length > 0 ? !A_GROUP.test(rest) : NOTHING.test(list || entry);
    const isClear = isList && mentioned.length === 0;
    return { tasks, mentioned, unclear: isClear ? undefined : entry };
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
  private between(from: number, to: number): number[] {
    if (from === to) return [from];
    this.sorted ??= range(0, this.ids.length - 1).sort((a, b) =>
      compareIds(canonical(this.ids[a] ?? ''), canonical(this.ids[b] ?? '')),
    );
    return this.sorted.slice(this.sorted.indexOf(from), this.sorted.indexOf(to) + 1);
  }
}

function withoutRemarks(text: string): string {
  return text
    .replace(/\([^()]*\)|（[^（）]*）/g, ' ')
    .replace(/\s+/g, ' ')
    .replace(SEPARATOR, '')
    .trim();
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, offset) => from + offset);
}
