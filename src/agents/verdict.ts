import * as z from 'zod';

const VERDICT = /^[*_#` ]{0,4}VERDICT:?/gm;

const finding = z.object({
  severity: z.enum(['blocking', 'minor']),
  title: z.string().trim().min(1).max(300),
  detail: z.string().max(4000).nullish(),
  file: z.string().max(1000).nullish(),
  line: z.int().nullish(),
});

const verdict = z.object({ findings: z.array(finding).max(50) });

export type Finding = z.output<typeof finding>;

/** A reviewer's findings, from the last `VERDICT:` in its last message, or what is wrong with that. */
export function readVerdict(message: string): Finding[] | { problem: string } {
  const value = objectAfterVerdict(message);
  if (!message.match(VERDICT)) return { problem: 'The reviewer gave no VERDICT.' };
  if (value === undefined) return { problem: "The reviewer's VERDICT is not JSON." };
  const result = verdict.safeParse(value);
  if (result.success) return result.data.findings;
  const [issue] = result.error.issues;
  return {
    problem: `The reviewer's VERDICT is not valid: ${issue?.path.join('.')}: ${issue?.message}.`,
  };
}

export function objectAfterVerdict(message: string): unknown {
  const start = [...message.matchAll(VERDICT)].at(-1)?.index;
  return start === undefined ? undefined : firstObjectIn(message.slice(start));
}

/** Words may follow the JSON, and may hold braces of their own. */
function firstObjectIn(text: string): unknown {
  const start = text.indexOf('{');
  const ends = [...text.matchAll(/\]\s*\}|\}\s*$/gm)].slice(0, 200);
  for (const { 0: end, index } of ends) {
    try {
      return JSON.parse(text.slice(start, index + end.length));
    } catch {
      // That brace did not close it.
    }
  }
  return undefined;
}
