import pLimit from 'p-limit';
import type { Work } from '../protocol/run-state.js';

/**
 * Guesses the end of the landing queue, so that a turn can bring its candidate along and spare a
 * hand-over. The workflow uses a draft only if it stands on the very commit that the queue calls for.
 */
export class Drafts {
  private readonly oneAtATime = pLimit(1);
  private readonly guessed = new Set<string>();
  private last: string | undefined;

  /** `build` gives `undefined` for work that cannot go on that commit. */
  stack(work: Work, build: (onto: string) => Promise<string | undefined>): Promise<Work['draft']> {
    return this.oneAtATime(async () => {
      const parent = this.last ?? work.parent;
      const commit = parent === work.parent ? work.commit : await build(parent);
      if (!commit) return undefined;
      this.guessed.add((this.last = commit));
      return commit === work.commit ? undefined : { commit, parent };
    });
  }

  /** A candidate that is being gated and was not foreseen shows where the queue really ends. */
  heed(candidate: string): void {
    if (!this.guessed.has(candidate)) this.last = candidate;
  }
}
