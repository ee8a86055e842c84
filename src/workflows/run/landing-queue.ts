import { CancellationScope, condition } from '@temporalio/workflow';
import type { EvidenceRef, Work } from '../../protocol/run-state.js';
import type { CandidateResult, LandResult, Red } from '../../protocol/steps.js';
import { unless } from '../scopes.js';
import type { Miss } from '../task-messages.js';
import type { Board } from './board.js';
import type { Case, Gated, Judge } from './judge.js';
import type { Steps } from './steps.js';

export interface Submission extends Case {
  /** The final check has none until its fixer has had a turn. */
  work: Work | undefined;
}

/** `work` is the candidate that was red, which is on top of landed work only. */
type Verdict = { landed: true } | (Miss & { work?: Work });

interface Entry extends Submission {
  candidate?: { base: string; commit?: string; isFailing?: boolean };
}

type Outcome =
  | { kind: 'landed'; commit: string | undefined; judged: boolean }
  | { kind: 'conflict'; evidence: EvidenceRef }
  | { kind: 'red'; red: Red; ranBesideOthers: boolean; work: Work | undefined };

/**
 * Each candidate is built on those ahead of it that are not known to fail, so all can be gated at
 * once. Only the first lands or is blamed: by then, what it was built on is exactly what has landed.
 */
export class LandingQueue {
  private readonly entries: Entry[] = [];

  constructor(
    private readonly board: Board,
    private readonly steps: Steps,
    private readonly judge: Judge,
  ) {}

  async submit(submission: Submission): Promise<Verdict> {
    const outcome = await this.pass({ ...submission });
    if (outcome.kind === 'conflict')
      return { landed: false, setback: { kind: 'conflict' }, evidence: outcome.evidence };
    if (outcome.kind === 'landed') {
      const { startedAt, rungs, usage } = this.board.record(submission.task);
      const unverified = !outcome.judged || undefined;
      this.board.replace(submission.task, {
        state: 'landed',
        commit: outcome.commit,
        startedAt,
        endedAt: Date.now(),
        rungs,
        usage,
        unverified,
      });
      return { landed: true };
    }
    const { red, ranBesideOthers, work } = outcome;
    const diagnosis = await this.judge.settleDoubt(submission, red);
    return {
      landed: false,
      setback: { kind: 'gate-red', diagnosis, ranBesideOthers },
      evidence: red.evidence,
      work,
    };
  }

  private async pass(entry: Entry): Promise<Outcome> {
    this.entries.push(entry);
    try {
      for (;;) {
        this.board.update(entry.task, { doing: { kind: 'queued' } });
        await condition(() => this.baseFor(entry) !== undefined);
        const base = this.baseFor(entry);
        if (base === undefined) continue;
        const outcome = await unless(
          () => this.baseFor(entry) !== base,
          () => this.tryOn(entry, base),
        );
        if (outcome) return outcome;
        entry.candidate = undefined;
      }
    } finally {
      this.remove(entry);
    }
  }

  /** What an entry's candidate belongs on, or `undefined` while one ahead of it is yet to be built. */
  private baseFor(entry: Entry): string | undefined {
    let base: string | undefined = this.board.state.head;
    for (const ahead of this.entries) {
      if (ahead === entry) return base;
      if (base === undefined || ahead.candidate?.base !== base) return undefined;
      if (!ahead.candidate.isFailing) base = ahead.candidate.commit;
    }
    return undefined;
  }

  private async tryOn(entry: Entry, base: string): Promise<Outcome | undefined> {
    const candidate: NonNullable<Entry['candidate']> = { base };
    entry.candidate = candidate;
    const built = await this.build(entry, base);
    if ('conflict' in built) {
      candidate.isFailing = true;
      await this.untilFirst(entry);
      return { kind: 'conflict', evidence: built.conflict };
    }

    const { commit } = built;
    candidate.commit = commit;
    const { reds, green, judged, ranAll, ranBesideOthers, landing } = await this.gate(
      entry,
      commit,
      base,
    );
    candidate.isFailing = this.judge.firstThatBinds(entry.task, reds) !== undefined;
    await this.untilFirst(entry);
    // A landing ahead may have made an excused gate bind.
    const red = this.judge.firstThatBinds(entry.task, reds);
    if (red)
      return {
        kind: 'red',
        red,
        ranBesideOthers,
        work: entry.work && { commit, parent: base, finished: true },
      };

    // If the gates stopped at one that has been excused since, the rest have yet to run.
    if (!ranAll) return undefined;
    const { head } = landing ?? (await this.land(entry, commit, base));
    // Both at once, or the entries behind would see their base vanish and start over.
    this.board.state.head = head;
    if (head !== commit) return undefined;
    this.remove(entry);
    this.judge.baseline.bind(green);
    return { kind: 'landed', commit: entry.work && commit, judged };
  }

  /** If the gates stop at one that is then excused, the rest run at once, without waiting for those ahead. */
  private async gate(entry: Entry, commit: string, base: string): Promise<Gated> {
    for (;;) {
      const isFirst = this.entries[0] === entry;
      const result = await this.judge.gate(entry, commit, isFirst ? base : undefined);
      if (result.ranAll || this.judge.firstThatBinds(entry.task, result.reds)) return result;
    }
  }

  private async build({ task, work, worktree }: Entry, onto: string): Promise<CandidateResult> {
    if (!work || work.parent === onto) return { commit: work?.commit ?? onto };
    if (work.draft?.parent === onto) return { commit: work.draft.commit };
    const summary = `${this.board.nameOf(task)}: build candidate`;
    return this.steps.perform(summary, (host, step) =>
      host.buildCandidate({ ...step, task, work, onto, worktree: worktree() }),
    );
  }

  private untilFirst(entry: Entry): Promise<void> {
    return condition(
      () => this.entries[0] === entry && entry.candidate?.base === this.board.state.head,
    );
  }

  /** The head is another commit only if the user's own have come in first. */
  private land(entry: Entry, commit: string, onto: string): Promise<LandResult> {
    return CancellationScope.nonCancellable(() =>
      this.steps.perform(`${this.board.nameOf(entry.task)}: land`, (host, step) =>
        host.land({ ...step, commit, onto }),
      ),
    );
  }

  private remove(entry: Entry): void {
    const position = this.entries.indexOf(entry);
    if (position >= 0) this.entries.splice(position, 1);
  }
}
