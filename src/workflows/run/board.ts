import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import { EXTRA_POSITIONS, extraAt, extraIndex, FINAL, REVIEW_FIX } from '../../protocol/extras.js';
import { survey, type Stage } from '../../plan/schedule.js';
import { ATTRIBUTES } from '../../protocol/names.js';
import {
  recordAt,
  type Progress,
  type RunState,
  type RunStatus,
  type TaskRecord,
  type TaskStatus,
} from '../../protocol/run-state.js';
import type { Opening } from '../../protocol/steps.js';
import { codeSpan, escapeMarkdown } from '../../reports/markdown.js';
import {
  describeCounts,
  describeDoing,
  describeRungs,
  describeSuccess,
} from '../../reports/wording.js';

const STAGES: Record<TaskStatus, Stage> = {
  pending: 'unstarted',
  skipped: 'unstarted',
  running: 'running',
  landed: 'complete',
  done: 'complete',
  quarantined: 'failed',
};

/** The Web UI lists this many tasks. Of a longer plan it lists those that need watching. */
const MAX_ROWS = 60;

/** A run's state, and what the outside sees of it. */
export class Board {
  /** The tasks whose blockers have landed, best first. */
  ready: number[] = [];
  onChange: ((task: number, record: TaskRecord) => void) | undefined;
  private readonly changedAt: number[];
  /** The tasks that the Web UI lists, and its headline's counts. */
  private shown: number[] = [];
  private counts = '';

  constructor(
    readonly opening: Opening,
    readonly state: RunState,
    public revision: number,
  ) {
    this.changedAt = state.tasks.map(() => revision);
    this.resurvey();
    this.recount();
    this.publish();
  }

  record(task: number): TaskRecord {
    return recordAt(this.state, task);
  }

  idOf(task: number): string {
    return (this.opening.labels[task] ?? extraAt(task))?.id ?? '';
  }

  nameOf(task: number): string {
    return extraAt(task)?.title ?? `Task ${this.idOf(task)}`;
  }

  /** In Markdown. */
  headingOf(task: number): string {
    const label = this.opening.labels[task];
    return label ? `${this.nameOf(task)}: ${escapeMarkdown(label.title)}` : this.nameOf(task);
  }

  update(task: number, change: Partial<TaskRecord>): void {
    this.replace(task, { ...this.record(task), ...change });
  }

  replace(task: number, record: TaskRecord): void {
    const before = this.record(task).state;
    this.store(task, record);
    if (record.state === 'running') this.ready = this.ready.filter((other) => other !== task);
    else if (record.state !== before) this.resurvey();
    if (record.state !== before) this.recount();
    this.publish();
    this.onChange?.(task, record);
  }

  setStatus(status: RunStatus): void {
    if (status === this.state.status) return;
    this.state.status = status;
    this.recount();
    upsertSearchAttributes([{ key: ATTRIBUTES.state, value: status }]);
    this.publish();
  }

  progress(after: number): Progress {
    const { tasks, ...rest } = this.state;
    const changed = [...tasks.entries()].filter(([task]) => (this.changedAt[task] ?? 0) > after);
    return { run: rest, revision: this.revision, changed };
  }

  /** The outcome in one line. */
  summary(): string {
    const quarantined = this.positions().filter(
      (task) => this.record(task).state === 'quarantined',
    );
    const reasons = quarantined
      .slice(0, 5)
      .map((task) => `${this.nameOf(task)}: ${this.record(task).reason}`);
    const blocking = this.state.extras.reduce(
      (sum, { findings }) => sum + (findings?.blocking ?? 0),
      0,
    );
    return [
      describeCounts(this.state.tasks),
      ...reasons,
      blocking && `Blocking findings: ${blocking}`,
      this.state.error,
    ]
      .filter(Boolean)
      .join('. ');
  }

  private positions(): number[] {
    const isInRun = (extra: number): boolean => {
      if (extra === FINAL) return this.state.gates.length > 0;
      return extra === REVIEW_FIX
        ? this.record(extra).state !== 'pending'
        : this.opening.casting.reviewer !== undefined;
    };
    return [...this.state.tasks.keys(), ...EXTRA_POSITIONS.filter(isInRun)];
  }

  private store(task: number, record: TaskRecord): void {
    if (task < 0) {
      this.state.extras[extraIndex(task)] = record;
    } else {
      this.state.tasks[task] = record;
      this.changedAt[task] = ++this.revision;
    }
  }

  private resurvey(): void {
    const { ready, doomed } = survey(this.opening.graph, (task) => STAGES[this.record(task).state]);
    this.ready = ready;
    this.state.tasks.forEach((record, task) => {
      const state = doomed.has(task) ? 'skipped' : 'pending';
      if (STAGES[record.state] === 'unstarted' && record.state !== state)
        this.store(task, { ...record, state });
    });
  }

  private recount(): void {
    const all = this.positions();
    const needsWatching = (task: number): boolean => {
      const { state } = this.record(task);
      return state === 'running' || state === 'quarantined';
    };
    this.shown = all.length > MAX_ROWS ? all.filter(needsWatching).slice(0, MAX_ROWS) : all;
    this.counts = describeCounts(this.state.tasks);
  }

  /** A list, since the Web UI's pane is too narrow for a table. */
  private publish(): void {
    const items = this.shown.map((task) => {
      const { state, doing, reason, rungs } = this.record(task);
      const why = doing ? describeDoing(doing) : (reason ?? this.waitOf(task));
      const word = state === 'landed' ? describeSuccess(this.idOf(task)) : state;
      return `- ${this.headingOf(task)}. **${word}**${why && `: ${why}`}${rungs && describeRungs(rungs) ? ` (${describeRungs(rungs)})` : ''}`;
    });
    const headline = `**${this.state.status}**: ${this.counts}, on ${codeSpan(this.opening.about.branch)}`;
    setCurrentDetails([headline, '', ...items].join('\n'));
  }

  private waitOf(task: number): string {
    if (STAGES[this.record(task).state] !== 'unstarted') return '';
    if (task < 0) return 'waits for every task';
    const { lists, waits } = this.opening.graph;
    const unmet = (lists[waits[task] ?? 0] ?? []).filter(
      (blocker) => STAGES[this.record(blocker).state] !== 'complete',
    );
    return unmet.length > 0
      ? `waits for task ${unmet.map((blocker) => this.idOf(blocker)).join(', ')}`
      : 'waits for its turn';
  }
}
