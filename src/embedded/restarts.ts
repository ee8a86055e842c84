/** A process that has run this long was healthy, and its end starts the count anew. */
export const STEADY_MS = 30_000;

/**
 * How long to wait before restarting a process that has ended early `shortLives` times in a row,
 * or `undefined` to give up. A service that has never been ready has someone waiting to hear why.
 */
export function restartDelay(shortLives: number, hasBeenReady: boolean): number | undefined {
  if (shortLives >= (hasBeenReady ? 40 : 3)) return undefined;
  return shortLives <= 10 ? 50 : Math.min(60_000, 250 * 2 ** (shortLives - 11));
}
