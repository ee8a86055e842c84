import type { Work } from '../protocol/run-state.js';
import type { Git } from './git.js';
import type { PlanRefs } from './plan-refs.js';
import { tasksIn, type TaskTrailers } from './trailers.js';

export interface KeptWork extends TaskTrailers {
  /** The last part of its ref's name. */
  key: string;
  work: Work;
}

/**
 * Work that has not landed: `work/<key>` holds it, and `finished/<key>` points at the same commit
 * while that only needs gating.
 */
export class WorkRefs {
  constructor(
    private readonly git: Git,
    private readonly refs: PlanRefs,
  ) {}

  refOf(key: string): string {
    return `${this.refs.prefix}/work/${key}`;
  }

  private finishedRef(key: string): string {
    return `${this.refs.prefix}/finished/${key}`;
  }

  private firstTryRef(key: string): string {
    return `${this.refs.prefix}/first-try/${key}`;
  }

  async all(): Promise<KeptWork[]> {
    const format = '--format=%(refname) %(objectname) %(parent)%0a%(contents)%00';
    const entries = await this.git.list([
      'for-each-ref',
      format,
      this.refOf(''),
      this.finishedRef(''),
    ]);
    const rows = entries.map((entry) => {
      const [ref = '', commit = '', parent = ''] = entry.trimStart().split(/\s/, 3);
      return { ref, commit, parent, message: entry };
    });
    const commits = new Map(rows.map((row) => [row.ref, row.commit]));
    return rows
      .filter(({ ref }) => ref.startsWith(this.refOf('')))
      .flatMap(({ ref, commit, parent, message }) => {
        const key = ref.slice(this.refOf('').length);
        const finished = commits.get(this.finishedRef(key)) === commit;
        return tasksIn(message, this.refs.plan).map((task) => ({
          key,
          ...task,
          work: { commit, parent, finished },
        }));
      });
  }

  save(key: string, work: Work): Promise<void> {
    const finished = work.finished ? [`update ${this.finishedRef(key)} ${work.commit}`] : [];
    return this.refs.update([`update ${this.refOf(key)} ${work.commit}`, ...finished]);
  }

  /** Keeps what the first agent made, before the fallback starts afresh. */
  setAside(key: string, commit: string): Promise<void> {
    return this.refs.update([`update ${this.firstTryRef(key)} ${commit}`]);
  }

  /** Drops the work of tasks that have landed, and has that of `unfinished` ones go back to an agent. */
  tidy(landed: string[], unfinished: string[]): Promise<void> {
    const doomed = [
      ...landed.flatMap((key) => [this.refOf(key), this.firstTryRef(key)]),
      ...[...landed, ...unfinished].map((key) => this.finishedRef(key)),
    ];
    return this.refs.update(doomed.map((ref) => `delete ${ref}`));
  }
}
