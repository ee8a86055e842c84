import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';

/** Does `work`, but cancels it once it is moot. It has then unwound by the time this gives `undefined`. */
export async function unless<T>(
  isMoot: () => boolean,
  work: () => Promise<T>,
): Promise<T | undefined> {
  const scope = new CancellationScope();
  let isOver = false;
  const outcome = scope.run(work).then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
  void outcome.then(() => (isOver = true));

  try {
    await condition(() => isOver || isMoot());
  } finally {
    scope.cancel();
    await outcome;
  }
  const result = await outcome;
  if ('value' in result) return result.value;
  if (isCancellation(result.error) && !CancellationScope.current().consideredCancelled)
    return undefined;
  throw result.error;
}

export async function throwIfCancelled(): Promise<void> {
  const scope = CancellationScope.current();
  if (scope.consideredCancelled) await scope.cancelRequested;
}

/** Waits for a condition in a line, first come first served, and then acts before anyone else can. */
export class Line {
  private readonly tickets: object[] = [];

  get isEmpty(): boolean {
    return this.tickets.length === 0;
  }

  async wait(isPossible: () => boolean, act: () => void): Promise<void> {
    const ticket = {};
    this.tickets.push(ticket);
    try {
      await condition(() => this.tickets[0] === ticket && isPossible());
      act();
    } finally {
      this.tickets.splice(this.tickets.indexOf(ticket), 1);
    }
  }
}
