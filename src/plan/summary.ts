// What a task's commit says about it.
import { isField } from './fields.js';
import { plainText, readItem, type Line } from './markdown.js';
import type { PlanTask } from './plan.js';

const COMMIT_STEP = /\bgit commit\b[^"'\n]{0,40}? -a?m ?(?:"([^"$`\n]{5,200})"|'([^'\n]{5,200})')/;
const PURPOSE = /^(?:goal|purpose|objective|why|description|summary|context|what):\s*/i;
const MAX_SUMMARY = 600;

/** `subject` is the message of the task's own commit step, where it has exactly one. */
export function readSummary(body: Line[]): Pick<PlanTask, 'subject' | 'summary'> {
  const [only, ...others] = body.flatMap(({ text }) => {
    const [, double, single] = COMMIT_STEP.exec(text.slice(0, 1000)) ?? [];
    return double ?? single ?? [];
  });
  return { subject: others.length === 0 ? (only ?? null) : null, summary: firstParagraph(body) };
}

/** The prose that opens a task, before its steps. */
function firstParagraph(body: Line[]): string {
  const paragraph: string[] = [];
  for (const line of body.slice(0, 60)) {
    const { isItem, box, rest } = readItem(line.text);
    const text = plainText(rest.slice(0, MAX_SUMMARY + 100));
    if (box !== undefined || line.kind === 'fence' || /^step \d/i.test(text)) break;
    const isLabelled = /^(?:\*\*|__)/.test(rest) && !PURPOSE.test(text);
    const isProse =
      line.kind === 'text' &&
      !isItem &&
      !line.row &&
      !isField(line) &&
      !isLabelled &&
      /\p{L}/u.test(text);
    if (isProse) paragraph.push(text.replace(PURPOSE, ''));
    else if (paragraph.length > 0) break;
  }
  const summary = paragraph.join(' ');
  return summary.length > MAX_SUMMARY || summary.endsWith(':') ? '' : summary;
}
