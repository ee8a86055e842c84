import { CancellationScope, condition } from '@temporalio/workflow';

const HEAD_START_MS = 200;

/** A run's first agents start before all that would compete with them: their tasks' workflows, and any gate. */
export class HeadStart {
  readonly over: Promise<unknown>;
  private isCutShort = false;

  constructor() {
    this.over = CancellationScope.nonCancellable(() =>
      condition(() => this.isCutShort, HEAD_START_MS, { summary: 'Agents go first' }),
    );
  }

  cutShort(): void {
    this.isCutShort = true;
  }
}
