const BUDGETS = { head: 1500, evidence: 12_000, hints: 3000, tail: 5000 };
const LINES_BEFORE = 4;
const LINES_AFTER = 25;
const HINT = /\b(?:error|fail(?:ed|ure)?|fatal|panic(?:ked)?|exception|traceback)\b/i;

interface Numbered {
  number: number;
  text: string;
}

/** Keeps the lines around the ones that it is shown as hits, until its budget of characters is spent. */
class Passages {
  readonly lines: Numbered[] = [];
  private until = 0;

  constructor(private budget: number) {}

  read(recent: Numbered[], line: Numbered, isHit: boolean): void {
    if (this.budget <= 0) return;
    if (isHit) this.until = line.number + LINES_AFTER;
    if (line.number > this.until) return;
    const newest = this.lines.at(-1)?.number ?? 0;
    for (const kept of recent.slice(isHit ? -LINES_BEFORE - 1 : -1)) {
      if (kept.number <= newest) continue;
      this.lines.push(kept);
      this.budget -= kept.text.length + 1;
    }
  }
}

/** The part of a log that matters: its start, the first failures wherever they are, and its end. */
export class Excerpt {
  private readonly head = new Passages(BUDGETS.head);
  private readonly evidence = new Passages(BUDGETS.evidence);
  // Lines that merely sound bad have a budget of their own, so that they cannot crowd out evidence.
  private readonly hints = new Passages(BUDGETS.hints);
  private readonly tail: Numbered[] = [];
  private tailSize = 0;
  private count = 0;

  read(text: string, isEvidence: boolean): void {
    const line = { number: ++this.count, text };
    this.tail.push(line);
    this.tailSize += text.length + 1;
    while (this.tailSize > BUDGETS.tail && this.tail.length > LINES_BEFORE + 1) {
      this.tailSize -= (this.tail.shift()?.text.length ?? 0) + 1;
    }
    this.head.read(this.tail, line, true);
    this.evidence.read(this.tail, line, isEvidence);
    this.hints.read(this.tail, line, HINT.test(text));
  }

  /** Notes that some lines were not read. */
  skip(): void {
    this.count += LINES_AFTER;
  }

  end(): string {
    return this.tail.map((line) => line.text).join('\n');
  }

  /** For a fixer. */
  long(): string {
    return join([...this.head.lines, ...this.evidence.lines, ...this.hints.lines, ...this.tail]);
  }

  /** For a report. */
  short(): string {
    const found = this.evidence.lines.length > 0 ? this.evidence : this.hints;
    // A test that throws as it loads prints why some lines before its runner says that it failed.
    const start = found.lines[0]?.number ?? 0;
    const cause = this.hints.lines
      .slice(0, LINES_BEFORE + 1)
      .filter(({ number, text }) => number >= start - LINES_AFTER && HINT.test(text));
    return join([
      ...cause,
      ...found.lines.slice(0, 24),
      ...this.tail.slice(found.lines.length > 0 ? -6 : -24),
    ]);
  }
}

function join(lines: Numbered[]): string {
  const ordered = [...new Map(lines.map((line) => [line.number, line.text]))].sort(
    ([a], [b]) => a - b,
  );
  return ordered
    .flatMap(([number, text], index) =>
      number === (ordered[index - 1]?.[0] ?? 0) + 1 ? [text] : ['[…]', text],
    )
    .join('\n')
    .replace(/^\n+|\n+$/g, '');
}
