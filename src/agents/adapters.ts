import type { Adapter, Happening } from './adapter.js';
import { claude } from './clis/claude.js';
import { codex } from './clis/codex.js';
import { gemini } from './clis/gemini.js';
import { opencode } from './clis/opencode.js';
import type { CliName } from './names.js';

export const ADAPTERS: Record<CliName, Adapter> = { claude, codex, gemini, opencode };

/** What a line of a CLI's output means, or `undefined` if it is no event: a warning on stderr, say. */
export function readLine(cli: CliName, line: string): Happening[] | undefined {
  try {
    if (!line.startsWith('{')) return ADAPTERS[cli].readText?.(line);
    return ADAPTERS[cli].read(JSON.parse(line) as never).filter(isWellFormed);
  } catch {
    return undefined;
  }
}

/** A later version of a CLI may put anything in a field. */
function isWellFormed(happening: Happening): boolean {
  const fields: Record<string, unknown> = {
    ...happening,
    ...('trouble' in happening && happening.trouble),
  };
  return ['id', 'text', 'what', 'message'].every(
    (key) => fields[key] === undefined || typeof fields[key] === 'string',
  );
}
