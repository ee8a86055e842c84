import { printable } from '../text.js';
import { Excerpt } from './excerpt.js';
import { GateEvidence, type GateContext } from './gate-evidence.js';
import { MAY_BE_EVIDENCE } from './gate-signs.js';

/** Past this many characters, stretches with no sign of evidence are skimmed. */
const READ_IN_FULL = 4 * 2 ** 20;
const SKIMMED_LINES = 60;
const MAX_LINE = 1000;
/** The pieces of an overlong line overlap, so that no phrase is lost at a cut. */
const OVERLAP = 120;

/** Reads a command's output of any size, in constant memory. */
export async function readOutput(
  chunks: AsyncIterable<string> | Iterable<string>,
  context: GateContext = {},
): Promise<{ evidence: GateEvidence; excerpt: Excerpt }> {
  const evidence = new GateEvidence(context);
  const excerpt = new Excerpt();
  const worthReading = [MAY_BE_EVIDENCE, ...(context.infraPatterns ?? [])];
  let size = 0;

  for await (const block of wholeLines(chunks)) {
    size += block.length;
    const text = printable(block);
    const skims = size > READ_IN_FULL && !worthReading.some((pattern) => pattern.test(text));
    const lines = (skims ? text.slice(-SKIMMED_LINES * 100) : text).split('\n');
    if (skims && text.length > SKIMMED_LINES * 100) excerpt.skip();
    for (const line of skims ? lines.slice(-SKIMMED_LINES) : lines) {
      let start = 0;
      do {
        const piece = line.slice(start, start + MAX_LINE);
        excerpt.read(piece, !skims && evidence.read(piece));
        start += MAX_LINE - OVERLAP;
      } while (start + OVERLAP < line.length);
    }
  }
  return { evidence, excerpt };
}

async function* wholeLines(
  chunks: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const text = rest + chunk;
    const end = text.lastIndexOf('\n');
    if (end >= 0) yield text.slice(0, end);
    rest = text.slice(end + 1);
    if (rest.length > 64 * MAX_LINE) {
      yield rest;
      rest = rest.slice(-OVERLAP);
    }
  }
  if (rest) yield rest;
}
