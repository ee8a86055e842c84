import picocolors from 'picocolors';
import { printable } from '../text.js';

export interface GlobalFlags {
  json?: boolean;
}

export type Colors = ReturnType<typeof picocolors.createColors>;

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env['TERM'] !== 'dumb';
}

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(isTerminal(stream) && !process.env['NO_COLOR']);
}

/** A command's result: as JSON, or as the lines that `describe` gives. */
export function print<T>(
  flags: GlobalFlags,
  value: T,
  describe: (value: T, colors: Colors) => string[],
): void {
  const lines = flags.json
    ? [JSON.stringify(value, null, 2)]
    : describe(value, colorsFor(process.stdout));
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export function warn(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}
