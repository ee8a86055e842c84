import { createHash } from 'node:crypto';

/** A short, stable name for some text. It is stored in refs and trailers, so it must not change. */
export function digest(text: string | Buffer, length = 12): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}
