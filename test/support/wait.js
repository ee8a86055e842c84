import { setTimeout as sleep } from 'node:timers/promises';

/** Gives the first truthy value of `look`. */
export async function eventually(look, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`This never became true: ${look}`);
}
