// Joins a run's state, which holds only references, with the words in its folder.
import { present } from '../errors.js';
import { readable } from '../agents/readable.js';
import { maskCredentials } from '../oversight/credentials.js';
import { readTail } from '../processes/log.js';
import { FINAL, REVIEW_FIX, REVIEWERS } from '../protocol/extras.js';
import { recordAt, type RunState, type TaskRecord } from '../protocol/run-state.js';
import type { RunView, TaskView } from '../reports/run-view.js';
import { describeBranch, describeDoing } from '../reports/wording.js';
import { oneLine } from '../text.js';
import { ownerOf, type Ended, type RunFolder } from './run-folder.js';

export function viewOfEnded(folder: RunFolder, ended: Ended): RunView {
  return new RunViewer(folder).view(ended.state, ended);
}

/** Makes views of one run. It keeps what does not change between them. */
export class RunViewer {
  private readonly constant: Pick<RunView, 'id' | 'branch' | 'report' | 'warnings'>;
  private readonly known = new WeakMap<TaskRecord, TaskView>();

  constructor(private readonly folder: RunFolder) {
    const opened = present(folder.opened.read(), folder.opened.path);
    this.constant = {
      id: ownerOf(folder).workflowId,
      branch: opened.opening.about.branch,
      report: folder.report,
      warnings: [...folder.snapshot.warnings, ...opened.warnings],
    };
  }

  view(state: RunState, ended?: Ended): RunView {
    const { snapshot } = this.folder;
    const { branch } = this.constant;
    const stuck = new Set(
      snapshot.tasks.flatMap(({ id }, position) => (isStuck(state.tasks[position]) ? id : [])),
    );
    const viewOf = (record: TaskRecord, position: number): TaskView => {
      const view = this.known.get(record) ?? this.taskView(record, position, stuck, ended);
      if (record.state !== 'running' && record.state !== 'skipped') this.known.set(record, view);
      return view;
    };
    const aboutBranch =
      ended &&
      ended.branch.kind !== 'current' &&
      describeBranch(ended.branch, branch, `refs/${branch}/head`);
    const isDiverged = ended?.branch.kind === 'diverged';

    return {
      id: this.constant.id,
      state: state.status,
      title: snapshot.title,
      plan: snapshot.planPath,
      repository: snapshot.repository.root,
      branch,
      head: state.head,
      report: ended?.report ?? this.constant.report,
      build: snapshot.build,
      startedAt: new Date(state.startedAt).toISOString(),
      endedAt: instant(state.endedAt),
      setup: snapshot.setup,
      gates: snapshot.gates.map((command, index) => ({
        command,
        standing: state.gates[index] ?? 'unknown',
      })),
      tasks: state.tasks.map(viewOf),
      finalCheck: viewOf(recordAt(state, FINAL), FINAL),
      review:
        snapshot.lineup.reviewer === undefined
          ? null
          : {
              steps: [...REVIEWERS, REVIEW_FIX].map((position) =>
                viewOf(recordAt(state, position), position),
              ),
              findings: this.folder.findings(),
            },
      usage: state.usage ?? null,
      permissions: snapshot.permissions,
      error: state.error ?? ((isDiverged && aboutBranch) || null),
      warnings: [
        ...this.constant.warnings,
        ...(ended?.warnings ?? []),
        ...(aboutBranch && !isDiverged ? [aboutBranch] : []),
      ],
    };
  }

  taskView(
    record: TaskRecord,
    position: number,
    stuck = new Set<string>(),
    ended?: Ended,
  ): TaskView {
    const { id, title } = this.folder.labelOf(position);
    const waitsFor = this.folder.snapshot.tasks[position]?.waitsFor ?? [];
    const { doing } = record;
    const part = doing && 'step' in doing ? this.folder.step(doing.step).parts().at(-1) : undefined;
    const evidence = record.state === 'landed' || record.error ? undefined : record.evidence;
    const found = evidence && this.folder.step(evidence.step).evidence(evidence.part).read();

    let detail =
      record.error ?? (record.state === 'quarantined' ? found?.summary : undefined) ?? null;
    if (record.reason === 'gate-red-env') detail = `gate-not-green-infra:${id}`;
    if (record.state === 'skipped') {
      const blockers = waitsFor.filter((blocker) => stuck.has(blocker));
      detail =
        blockers.length > 0
          ? `waits for task ${blockers.slice(0, 5).join(', ')}`
          : 'waits for a task that did not land';
    }
    return {
      id,
      title,
      state: record.state,
      reason: record.reason ?? null,
      detail,
      commit: record.commit ?? null,
      step:
        doing && !(position === FINAL && doing.kind === 'queued')
          ? oneLine(describeDoing(doing, part, localClock))
          : null,
      output: part
        ? latestLine(readable(readTail(part.log, part.cli ? 65_536 : 2000), part.cli))
        : null,
      usage: record.usage ?? null,
      denied: (ended?.denied[position] ?? []).map((what) => maskCredentials(what)),
      unlisted: ended?.scopes[position]?.unlisted ?? [],
      deletedTests: ended?.scopes[position]?.deletedTests ?? [],
      startedAt: instant(record.startedAt),
      endedAt: instant(record.endedAt),
      rungs: record.rungs ?? {},
      unverified: record.unverified ?? false,
      work: ended?.workRefs[position] ?? null,
      evidence: found
        ? {
            summary: found.summary,
            command: found.command === undefined ? null : maskCredentials(found.command),
            output: found.short || null,
            log: found.log ?? null,
          }
        : null,
    };
  }
}

function isStuck(record: TaskRecord | undefined): boolean {
  return record?.state === 'quarantined' || record?.state === 'skipped';
}

function latestLine(text: string): string {
  return oneLine(text.trimEnd().split('\n').at(-1) ?? '').slice(0, 200);
}

function localClock(time: number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

function instant(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}
