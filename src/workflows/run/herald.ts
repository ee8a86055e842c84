import { CancellationScope } from '@temporalio/workflow';
import type { TaskRecord } from '../../protocol/run-state.js';
import { onHost } from '../host.js';
import type { Board } from './board.js';

const LONG_WAIT_MS = 5 * 60_000;
/** Past this, the message about the run's end has to do. */
const MAX_NOTICES = 10;

/** Tells the run's topic of what cannot wait for its end: a quarantine, a question, a long wait. */
export class Herald {
  private readonly underWay: Promise<unknown>[] = [];

  constructor(
    private readonly board: Board,
    private readonly host: string,
    /** What has been told, so that it is told once. */
    readonly told: string[],
  ) {
    if (board.opening.hasTopic) board.onChange = (task, record) => this.consider(task, record);
  }

  async finish(): Promise<void> {
    await Promise.all(this.underWay);
  }

  private consider(task: number, record: TaskRecord): void {
    const news = newsOf(task, record);
    if (!news || this.told.includes(news) || this.told.length >= MAX_NOTICES) return;
    const notice = {
      run: this.board.state.run,
      task,
      record,
      number: this.told.push(news),
      isLast: this.told.length === MAX_NOTICES,
    };
    const telling = CancellationScope.nonCancellable(() =>
      onHost(this.host, `${this.board.nameOf(task)}: tell the topic`).announce(notice),
    );
    // A message that cannot be posted is no reason to fail the run.
    this.underWay.push(telling.catch(() => undefined));
  }
}

/** A name for the event, which tasks that are stopped by one cause have in common. */
function newsOf(task: number, { state, doing, reason, startedAt }: TaskRecord): string | undefined {
  if (doing?.kind === 'waiting' && doing.until - Date.now() >= LONG_WAIT_MS)
    return doing.forLimit ? `limit until ${doing.until}` : 'environment';
  if (state !== 'quarantined') return undefined;
  const isShared = reason === 'agent-auth' || reason === 'agent-quota' || reason === 'budget';
  return isShared ? reason : `task ${task} from ${startedAt}`;
}
