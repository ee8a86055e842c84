// Putting other people's text into Markdown so that it stays text.

export function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>|~$]|&(?=#?\w+;)|\b_|_\b/g, '\\$&');
}

function backticksAround(text: string, atLeast: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(atLeast, longest + 1));
}

export function codeSpan(text: string): string {
  const marks = backticksAround(text, 1);
  const padding = text.includes('`') ? ' ' : '';
  return `${marks}${padding}${text.replace(/\s*\n\s*/g, ' ↵ ')}${padding}${marks}`;
}

export function codeBlock(text: string, language = 'text'): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** The cells have to be escaped already. */
export function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
