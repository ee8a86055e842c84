import type { Trouble } from '../agents/adapter.js';
import type { FailClass } from './diagnosis.js';

/** An agent's last words say why it stopped. Earlier ones are its work, and may mention anything. */
const LAST_LINES = 12;

// In order: running out of credit is worded as a quota, but no wait mends it.
const SIGNS: [FailClass, RegExp][] = [
  [
    'auth',
    /not logged in|please run \/login|credit balance is too low|authentication_error|insufficient[ _]quota|invalid (?:x-)?api[ _-]key|api key (?:not valid|expired)|incorrect api key|token (?:has expired|could not be refreshed|(?:has been )?revoked)|sign in again|(?:api error:?|status:?) 401\b|\b401 unauthorized|set an auth method|missing environment variable: .\w*(?:key|token)/i,
  ],
  [
    'quota',
    /usage[ _]limit(?: has been)?[ _]reached|hit your (?:\S+ ){0,2}limit|out of extra usage|limit reached.{0,5}resets|rate_limit_error|"rate_limit_info": ?\{[^}]*"status": ?"rejected"|is at capacity|exhausted your (?:capacity|daily quota)|resource(?:_| has been )exhausted|quota exceeded for|\b429 too many requests|(?:api error:?|status:?) 429\b|rate limit (?:reached|exceeded)/i,
  ],
  [
    'infra',
    /^FAILCLASS=infra$|unable to connect to api|api error:? (?:connection (?:error|refused)|request timed out|5\d\d)|overloaded_error|experiencing high demand|stream disconnected before completion|error sending request|fetch failed|getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|connect (?:ETIMEDOUT|ENETUNREACH)|read ECONNRESET|could not resolve host|no space left on device/i,
  ],
];

function lastLines(output: string, count: number): string[] {
  const lines = output.split('\n').map((line) => line.trim());
  return lines.filter(Boolean).slice(-count);
}

/** Why an agent that exited with an error did so. */
export function classifyAgentFailure(output: string): FailClass {
  const lines = lastLines(output, LAST_LINES);
  // Terminals wrap long messages, so they are also read as one line.
  const readings = [...lines, lines.join(' ')];
  return SIGNS.find(([, sign]) => readings.some((text) => sign.test(text)))?.[0] ?? 'code';
}

const CONTEXT_OVERFLOW =
  /prompt is too long|ran out of room in the model's context|context[ _]length[ _]exceeded|exceeds the (?:model's )?(?:context window|maximum number of tokens)|maximum context length/i;

/** The same from a CLI's own account, in which the structured fields come first. */
export function classifyTrouble({ kind, status = 0, message }: Trouble): FailClass | 'context' {
  if (kind) return kind;
  if (status === 401 || status === 402) return 'auth';
  const fromWords = classifyAgentFailure(message);
  // Some services answer 429 when the credit has run out.
  if (status === 429) return fromWords === 'auth' ? 'auth' : 'quota';
  if (fromWords !== 'code') return fromWords;
  if (CONTEXT_OVERFLOW.test(lastLines(message, LAST_LINES).join(' '))) return 'context';
  if (status === 403) return 'auth';
  return status >= 500 || status === 408 ? 'infra' : 'code';
}

export interface SignOff {
  kind: 'no-change' | 'blocked';
  text: string;
}

/** The last `KEPT:` line among an agent's last `count` lines, with all that follows it. */
export function readSignOff(output: string, count: number): SignOff | undefined {
  const lines = lastLines(output, count);
  const marker = /^[*_`]{0,2}KEPT: ?(no-change|blocked)\b[*_`:\s]*/i;
  const at = lines.findLastIndex((line) => marker.test(line));
  const [prefix, kind] = marker.exec(lines[at] ?? '') ?? [];
  if (!prefix || !kind) return undefined;
  const text = lines.slice(at).join(' ').slice(prefix.length).trim().slice(0, 2000);
  return { kind: kind.toLowerCase() as SignOff['kind'], text };
}
