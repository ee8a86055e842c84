// Making other people's text safe to show.
import { stripVTControlCharacters } from 'node:util';

/** Text without colours, cursor movement or any other control code, and with Unix line ends. */
export function printable(text: string): string {
  return (
    stripVTControlCharacters(text)
      .replace(/\r(?=[^\r\n])/g, '\n')
      // eslint-disable-next-line no-control-regex -- these are what it removes
      .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '')
  );
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** An argument as it would be typed in a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : singleQuoted(text);
}

/** A list for a sentence, cut short if it is long. */
export function some(names: string[], most = 3): string {
  return names.length > most + 1
    ? `${names.slice(0, most).join(', ')} and ${names.length - most} more`
    : names.join(', ');
}

/** The readable part of a stored id: ASCII words, with dashes between. It has to stay the same for ever. */
export function idWords(text: string, maxLength: number): string {
  const words = text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return (words ?? []).join('-').slice(0, maxLength).replace(/-$/, '');
}
