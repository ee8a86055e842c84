// The record of kept's judgments. Any process may append to it, and none needs the service.
// Each point has three files a day: a byte for each decision, a byte for each grade, and the first rows.
import fs from 'node:fs';
import path from 'node:path';
import { digest } from '../storage/digest.js';
import { JsonFile, listFolder, makeFolder, readText, removeOlderThan } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { POINTS, type FactKind, type FactsOf, type PointName, type VerdictOf } from './points.js';

export const ROWS_PER_DAY = 300;
const ENOUGH_GRADES = 20;

/** What it takes to grade a decision later. */
export interface Ticket {
  point: PointName;
  verdict: string;
  day: string;
  number: number;
}

export interface PointQuality {
  name: PointName;
  gradingPosture: 'graded' | 'too-few-grades' | 'measurement-only';
  /** How it is graded, or why it is not. */
  why: string;
  decisions: number;
  right: number;
  wrong: number;
  unknown: number;
  /** Of the graded ones. `null` until there are enough. */
  accuracy: number | null;
}

export interface DecisionQuality {
  points: PointQuality[];
  /** Decisions that are counted, but have no row. */
  droppedByBudget: number;
}

export class Meter {
  constructor(private readonly home: Home) {}

  /** It never throws: a verdict stands whether or not it could be recorded. */
  record<Name extends PointName>(
    point: Name,
    verdict: VerdictOf<Name>,
    facts: FactsOf<Name>,
  ): Ticket | undefined {
    return quietly(() => {
      const {
        verdicts,
        facts: allowed,
      }: { verdicts: readonly string[]; facts: Record<string, FactKind> } = POINTS[point];
      if (!verdicts.includes(verdict)) return undefined;
      const at = new Date().toISOString();
      const day = at.slice(0, 10);
      const ticket = { point, verdict, day, number: this.append({ point, day }, 'count', '.') };
      const reduced = Object.entries(allowed).flatMap(([key, kind]) =>
        reduce(key, kind, (facts as Record<string, unknown>)[key]),
      );
      this.addRow(ticket, { at, verdict, ...Object.fromEntries(reduced) });
      return ticket;
    });
  }

  grade(ticket: Ticket, isRight: boolean): void {
    quietly(() => {
      this.append(ticket, 'grades', isRight ? 'r' : 'w');
      if (ticket.number <= ROWS_PER_DAY)
        this.append(
          ticket,
          'graded.jsonl',
          `${JSON.stringify({ number: ticket.number, isRight })}\n`,
        );
    });
  }

  /** Keeps a ticket until the fact that grades it comes in. */
  expect(topic: string, key: string, ticket: Ticket | undefined): void {
    const file = this.waiting(topic, key);
    if (ticket) quietly(() => file.write([...(file.read() ?? []), ticket]));
  }

  isAwaiting(topic: string): boolean {
    return (
      quietly(() => listFolder(path.dirname(this.waiting(topic, '').path)).length > 0) ?? false
    );
  }

  /** `judge` gives `undefined` for a decision that this fact does not settle. */
  settle(topic: string, key: string, judge: (verdict: string) => boolean | undefined): void {
    quietly(() => {
      const file = this.waiting(topic, key);
      const tickets = file.read() ?? [];
      const open = tickets.filter(({ verdict }) => judge(verdict) === undefined);
      if (open.length > 0) file.write(open);
      else file.remove();
      for (const ticket of tickets)
        if (!open.includes(ticket)) this.grade(ticket, judge(ticket.verdict) === true);
    });
  }

  quality(): DecisionQuality {
    let droppedByBudget = 0;
    const points = (Object.keys(POINTS) as PointName[]).map((name): PointQuality => {
      const folder = this.home.path('decisions', name);
      const all = (kind: string): string[] =>
        listFolder(folder).flatMap((file) =>
          file.endsWith(kind) ? (readText(path.join(folder, file)) ?? '') : [],
        );
      const days = all('.count').map((marks) => marks.length);
      droppedByBudget += days.reduce((sum, count) => sum + Math.max(0, count - ROWS_PER_DAY), 0);
      const decisions = days.reduce((sum, count) => sum + count, 0);
      const grades = all('.grades').join('');
      const right = grades.replaceAll('w', '').length;

      const { grading } = POINTS[name];
      const posture =
        'whyNot' in grading
          ? 'measurement-only'
          : grades.length < ENOUGH_GRADES
            ? 'too-few-grades'
            : 'graded';
      return {
        name,
        gradingPosture: posture,
        why: 'whyNot' in grading ? grading.whyNot : grading.by,
        decisions,
        right,
        wrong: grades.length - right,
        unknown: decisions - grades.length,
        accuracy: posture === 'graded' ? right / grades.length : null,
      };
    });
    return { points, droppedByBudget };
  }

  /** The totals stay. */
  async prune(): Promise<void> {
    for (const name of Object.keys(POINTS))
      await removeOlderThan(this.home.path('decisions', name), 90, /\.jsonl$/);
    await removeOlderThan(this.home.path('decisions', 'waiting'), 30);
  }

  private waiting(topic: string, key: string): JsonFile<Ticket[]> {
    return new JsonFile(
      this.home.path('decisions', 'waiting', digest(topic), `${digest(key)}.json`),
    );
  }

  private addRow(ticket: Ticket, row: object): void {
    if (ticket.number <= ROWS_PER_DAY)
      this.append(ticket, 'rows.jsonl', `${JSON.stringify({ number: ticket.number, ...row })}\n`);
  }

  /** Gives the file's new size. */
  private append(
    { point, day }: Pick<Ticket, 'point' | 'day'>,
    kind: string,
    text: string,
  ): number {
    const file = path.join(makeFolder(this.home.path('decisions', point)), `${day}.${kind}`);
    fs.appendFileSync(file, text, { mode: 0o600 });
    return fs.statSync(file).size;
  }
}

function reduce(key: string, kind: FactKind, value: unknown): [string, unknown][] {
  if (kind === 'text' && typeof value === 'string')
    return [
      [`${key}Hash`, digest(value, 16)],
      [`${key}Length`, value.length],
    ];
  return typeof value === (kind === 'count' ? 'number' : 'boolean') ? [[key, value]] : [];
}

function quietly<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
