import type { Label } from '../labels.js';
import { plainText, type Line } from '../markdown.js';
import { WAVE } from '../vocabulary.js';

/** A task as it stands in the document, whatever the plan's shape. */
export interface TaskSection extends Label {
  /** The heading, list item or table row that starts it. */
  heading: Line;
  body: Line[];
  /** The headings that it stands under, outermost first. */
  under: Heading[];
  /** The ids of its sub-tasks. */
  parts: string[];
}

export interface Sections {
  tasks: TaskSection[];
  /** The lines that belong to no task. */
  shared: Line[];
}

export interface Heading {
  line: Line;
  level: number;
  text: string;
}

export function headingOn(line: Line): Heading | undefined {
  if (line.kind !== 'heading') return undefined;
  return { line, level: line.level, text: plainText(line.title.slice(0, 1000)) };
}

/** The headings that are in force after this one. */
export function enter(outline: Heading[], heading: Heading): Heading[] {
  return [...outline.filter(({ level }) => level < heading.level), heading];
}

const WAVE_HEADING = new RegExp(String.raw`^[^\p{L}\p{N}]*${WAVE}\s*(\d+)`, 'iu');

/** The wave of the `Wave N` heading that a task stands under. */
export function waveAbove({ under }: TaskSection): number | null {
  const number = under.flatMap(({ text }) => WAVE_HEADING.exec(text)?.[1] ?? []).at(-1);
  return number === undefined ? null : Number(number);
}
