import { Kept } from '../client/kept.js';
import type { KeptOptions } from '../client/options.js';
import { warn } from './output.js';

/** Lends a client that works in the current folder's repository. */
export async function withKept<T>(
  use: (kept: Kept) => T | Promise<T>,
  options: KeptOptions = {},
): Promise<T> {
  const kept = new Kept({ cwd: process.cwd(), onNotice: warn, ...options });
  try {
    return await use(kept);
  } finally {
    await kept.close();
  }
}
