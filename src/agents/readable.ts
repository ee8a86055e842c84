import { printable } from '../text.js';
import type { Happening } from './adapter.js';
import { readLine } from './adapters.js';
import type { CliName } from './names.js';
import { START_LINE } from './transcript.js';

/** Whole lines of a log as a person can read them. `cli` is set if they are that agent's events. */
export function readable(text: string, cli: CliName | undefined): string {
  if (!cli) return printable(text);
  let result = '';
  let isMidLine = false;
  for (const line of text.split('\n')) {
    if (!line || line === START_LINE || /^\s+at /.test(line)) continue;
    // What is left of an event that was cut is noise.
    const asText: Happening[] = /^\{"|"[}\]]+$|\}$/.test(line)
      ? []
      : [{ kind: 'said', text: line }];
    for (const happening of readLine(cli, line) ?? asText) {
      const words = describe(happening);
      if (!words) continue;
      const isFragment = happening.kind === 'said' && happening.isFragment === true;
      result += isFragment ? words : `${isMidLine ? '\n' : ''}${words}\n`;
      isMidLine = isFragment && !words.endsWith('\n');
    }
  }
  return printable(isMidLine ? `${result}\n` : result);
}

function describe(happening: Happening): string | undefined {
  if (happening.kind === 'said') return happening.text;
  if (happening.kind === 'did') return happening.what;
  if (happening.kind === 'denied') return `Denied: ${happening.what ?? 'the call above'}`;
  if (happening.kind === 'retrying') return `Retrying: ${happening.trouble.message}`;
  return happening.kind === 'failed' ? `Failed: ${happening.trouble.message}` : undefined;
}
