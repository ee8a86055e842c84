import MarkdownIt from 'markdown-it';
import { TASK } from './vocabulary.js';

export interface Fence {
  line: number;
  language: string;
  /** Whether the fence ends somewhere other than its author can have meant. */
  broken: boolean;
}

export interface Row {
  cells: string[];
  /** All rows of its table, the header first. */
  table: string[][];
}

/** One line of a document, with what the Markdown parser made of it. */
export type Line = { number: number; text: string; row?: Row } & (
  | { kind: 'text' | 'comment' }
  | { kind: 'heading'; level: number; title: string; underlined: boolean }
  | { kind: 'fence' | 'code'; fence: Fence }
);

const COMMENT_AT_EDGE = /^<!--[^`>]{0,500}-->|<!--[^`>]{0,500}-->$/g;

const TIGHT_HEADING = new RegExp(String.raw`^(#{1,6})(${TASK}\s*\d.*)`, 'iu');
const ITEM =
  /^[\s>]*(?:([-*+]|\d+[.)])(?:\s+|(?=\[[ xX]\]))(?:\[( ?[xX✓✔✅~/>!?-]? ?)\](?!\()(\\?\*(?=\s))?\s*)?)?/u;

const MARKUP = /[`*_~[<&\\\n\0]/;

const withHtml = new MarkdownIt({ html: true }).disable('inline');
const withoutHtml = new MarkdownIt().disable('inline');
const inline = new MarkdownIt();

export function readLines(source: string): Line[] {
  const texts = source.replace(/[\u00a0\u3000]/g, ' ').split(/\r\n?|\n/);
  return markBlocks(texts.map((text, index) => ({ number: index + 1, text })));
}

/** Says what each line is. The parser sees `shown` in place of the lines' own texts. */
export function markBlocks(
  source: { number: number; text: string }[],
  shown = source.map(({ text }) => text),
): Line[] {
  const lines = source.map(({ number }, index): Line => ({
    number,
    text: shown[index] ?? '',
    kind: 'text',
  }));
  markWith(withHtml, lines);
  return lines.map((line, index) => {
    line.text = source[index]?.text ?? '';
    const tight = line.kind === 'text' && TIGHT_HEADING.exec(line.text);
    if (!tight) return line;
    const [, marks = '', title = ''] = tight;
    return { ...line, kind: 'heading', level: marks.length, title, underlined: false };
  });
}

function markWith(parser: typeof withHtml, lines: Line[]): void {
  const tokens = parser.parse(`${lines.map((line) => line.text).join('\n')}\n`, {});
  let previousNests = false;
  let table: string[][] = [];

  tokens.forEach((token, index) => {
    if (token.type === 'table_open') table = [];
    if (token.type === 'th_open' || token.type === 'td_open')
      table.at(-1)?.push(tokens[index + 1]?.content ?? '');
    const block = token.map ? lines.slice(...token.map) : [];
    const [first] = block;
    if (!first) return;

    if (token.type === 'heading_open') {
      const title = tokens[index + 1]?.content ?? '';
      const underlined = !token.markup.startsWith('#');
      Object.assign(first, { kind: 'heading', level: Number(token.tag[1]), title, underlined });
    } else if (token.type === 'tr_open') {
      first.row = { cells: [], table };
      table.push(first.row.cells);
    } else if (token.type === 'fence') {
      const opener = new RegExp(`^\\s*${token.markup}\\s*\\w`);
      const nests = block.slice(1).some((line) => opener.test(line.text));
      const closed = block.length > 1 && /^[\s>]*(```|~~~)[`~\s]*$/.test(block.at(-1)?.text ?? '');
      const language = token.info.trim().toLowerCase();
      // After a nested fence, the outer one's closing line opens a fence of its own.
      const broken = nests || !closed || (previousNests && !language);
      previousNests = nests;
      const fence = { line: first.number, language, broken };
      for (const line of block) {
        const isEdge = line === first || (closed && line === block.at(-1));
        Object.assign(line, { kind: isEdge ? 'fence' : 'code', fence });
      }
    } else if (token.type === 'html_block') {
      // To CommonMark, a heading straight after <details> is HTML. To its author it is a heading.
      if (!token.content.trimStart().startsWith('<!--')) markWith(withoutHtml, block);
      else if (block.length > 1) for (const line of block) line.kind = 'comment';
    }
  });
}

export interface Span {
  isCode: boolean;
  text: string;
}

/** A line's text without its emphasis and links, split into code spans and what lies between. */
export function readSpans(text: string): Span[] {
  if (!MARKUP.test(text)) return text ? [{ isCode: false, text }] : [];
  const spans: Span[] = [];
  for (const token of inline.parseInline(text, {})[0]?.children ?? []) {
    const last = spans.at(-1);
    const content = token.type === 'softbreak' ? ' ' : token.content;
    if (token.type === 'code_inline') spans.push({ isCode: true, text: content });
    else if (last && !last.isCode) last.text += content;
    else if (content) spans.push({ isCode: false, text: content });
  }
  return spans;
}

export function plainText(text: string): string {
  return readSpans(text)
    .map((span) => span.text)
    .join('')
    .replace(/\s+/g, ' ')
    .trim();
}

export interface Item {
  isItem: boolean;
  /** Whether its checkbox is ticked, if it has one. One that says "in progress", like `[-]`, is not. */
  box?: boolean;
  /** Kiro writes `- [ ]*` for a step that may be left out. */
  isOptional: boolean;
  rest: string;
}

/** Splits a bullet, a number or a checkbox from the rest of a line. */
export function readItem(text: string): Item {
  const [prefix = '', marker, box, star] = ITEM.exec(text) ?? [];
  return {
    isItem: marker !== undefined,
    box: box === undefined ? undefined : /[x✓✔✅]/iu.test(box),
    isOptional: star !== undefined,
    rest: text.slice(prefix.length).trimEnd().replace(COMMENT_AT_EDGE, '').trim(),
  };
}

export function indentOf(text: string): number {
  return text.slice(0, text.length - text.trimStart().length).replaceAll('\t', '    ').length;
}
