import fs from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { BadInput, messageOf } from '../errors.js';
import { unlessMissing } from './files.js';

/** The text of a file that a person wrote, or `undefined` if there is no such file. */
export function readUserFile(file: string, maxMegabytes: number): string | undefined {
  try {
    const stat = unlessMissing(() => fs.statSync(file));
    if (!stat) return undefined;
    if (!stat.isFile()) throw new Error('it is not a file');
    if (stat.size > maxMegabytes * 2 ** 20) {
      throw new Error(`it is larger than the limit of ${maxMegabytes} MB. Split it up`);
    }
    return decodeUserText(fs.readFileSync(file));
  } catch (cause) {
    throw new BadInput(`Cannot read ${file}: ${messageOf(cause)}.`, { cause });
  }
}

export function decodeUserText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}
