import fs from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { unlessMissing } from '../storage/files.js';

const KEPT_HEAD = 2 * 2 ** 20;
const KEPT_TAIL = 8 * 2 ** 20;

export function sizeOf(file: string): number {
  return fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

function readRange(file: string, start: number, length: number): Buffer {
  const descriptor = unlessMissing(() => fs.openSync(file, 'r'));
  if (descriptor === undefined) return Buffer.alloc(0);
  try {
    const buffer = Buffer.alloc(length);
    return buffer.subarray(0, fs.readSync(descriptor, buffer, 0, length, start));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function readTail(file: string, bytes: number): string {
  return readRange(file, Math.max(0, sizeOf(file) - bytes), bytes).toString();
}

/** Cuts the middle out of a finished log that is over the cap. */
export function capLog(file: string): void {
  const size = sizeOf(file);
  const excess = size - KEPT_HEAD - KEPT_TAIL;
  if (excess <= 1024) return;
  const gap = Buffer.from(`\n[kept left out ${excess} bytes here]\n`);
  const parts = [readRange(file, 0, KEPT_HEAD), gap, readRange(file, size - KEPT_TAIL, KEPT_TAIL)];
  writeFileAtomic.sync(file, Buffer.concat(parts));
}
