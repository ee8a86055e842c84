import MarkdownIt from 'markdown-it';

export interface Fence {
  line: number;
  language: string;
  /** Whether the fence ends somewhere other than its author can have meant. */
  broken: boolean;
}

/** One line of a document, with what the Markdown parser made of it. */
export type Line = { number: number; text: string } & (
  | { kind: 'text' | 'comment' }
  | { kind: 'heading'; level: number; title: string; underlined: boolean }
  | { kind: 'fence' | 'code'; fence: Fence }
);

const COMMENT_AT_EDGE = /^<!--[^`>]{0,500}-->|<!--[^`>]{0,500}-->$/g;

const withHtml = new MarkdownIt({ html: true }).disable('inline');
const withoutHtml = new MarkdownIt().disable('inline');
const inline = new MarkdownIt();

export function readLines(source: string): Line[] {
  const texts = source.replaceAll('\u00a0', ' ').split(/\r\n?|\n/);
  const lines = texts.map((text, index): Line => ({ number: index + 1, text, kind: 'text' }));
  markBlocks(lines, withHtml);
  return lines.map((line) => {
    const tight = line.kind === 'text' && /^(#{1,6})(task\s*\d.*)/i.exec(line.text);
    if (!tight) return line;
    const [, marks = '', title = ''] = tight;
    return { ...line, kind: 'heading', level: marks.length, title, underlined: false };
  });
}

function markBlocks(lines: Line[], parser: typeof withHtml): void {
  const tokens = parser.parse(`${lines.map((line) => line.text).join('\n')}\n`, {});
  let previousNests = false;

  tokens.forEach((token, index) => {
    const block = token.map ? lines.slice(...token.map) : [];
    const [first] = block;
    if (!first) return;

    if (token.type === 'heading_open') {
      const title = tokens[index + 1]?.content ?? '';
      const underlined = !token.markup.startsWith('#');
      Object.assign(first, { kind: 'heading', level: Number(token.tag[1]), title, underlined });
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
      if (!token.content.trimStart().startsWith('<!--')) markBlocks(block, withoutHtml);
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

/** Splits a bullet, a number or a checkbox from the rest of a line. */
export function readItem(text: string): { isItem: boolean; box?: boolean; rest: string } {
  const [prefix = '', marker, box] =
    /^[\s>]*(?:([-*+]|\d+[.)])\s+(?:\[([ xX])\]\s*)?)?/.exec(text) ?? [];
  return {
    isItem: marker !== undefined,
    box: box === undefined ? undefined : box !== ' ',
    rest: text.slice(prefix.length).trimEnd().replace(COMMENT_AT_EDGE, '').trim(),
  };
}
