import picocolors from 'picocolors';
import prettyMs from 'pretty-ms';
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

/** Such as `in 2h` or `3d ago`. */
export function fromNow(instant: string): string {
  const ahead = Date.parse(instant) - Date.now();
  const span = prettyMs(Math.max(1, Math.round(Math.abs(ahead) / 1000)) * 1000, { unitCount: 2 });
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}
