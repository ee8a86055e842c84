// The way out of a run, however it ended.
import fs from 'node:fs';
import { messageOf, present } from '../errors.js';
import { inEdition } from '../git/edition.js';
import type { BranchState } from '../git/plan-refs.js';
import { matchTasks } from '../git/trailers.js';
import { removeWorktrees } from '../git/worktree.js';
import { EXTRA_POSITIONS } from '../protocol/extras.js';
import { recordAt, type RunState, type TaskRecord } from '../protocol/run-state.js';
import { discard } from '../storage/trash.js';
import type { ActiveRun } from './active-run.js';
import { tallyUp } from './accounts.js';
import { salvage, type Handover } from './collect.js';
import { publishReport } from './report-file.js';
import type { Ended } from './run-folder.js';
import { scopeOf } from './scope.js';
import { Workspace } from './workspace.js';

/** Stop mark, processes, work, worktrees, report: in that order, and safe to repeat. */
export async function closeRun(run: ActiveRun, reported: RunState): Promise<Ended> {
  const warnings: string[] = [];
  // Whatever else fails, the report has to be written.
  const attempt = async <T>(what: string, work: () => Promise<T>): Promise<T | undefined> => {
    try {
      return await work();
    } catch (error) {
      warnings.push(`Could not ${what}: ${messageOf(error)}`);
      return undefined;
    }
  };

  await attempt('mark the run as stopped', () => run.stop());
  run.folder.env.remove();

  const unsaved = new Set<string>();
  for (const step of run.folder.steps()) {
    const handover = step.file<Handover>('handover').read();
    if (!handover) continue;
    const { folder } = new Workspace(run, handover.turn.worktree);
    const what = `save the work of task ${run.folder.labelOf(handover.turn.task).id}, which is still in ${folder}`;
    if (!(await attempt(what, () => salvage(run, step).then(() => true)))) unsaved.add(folder);
  }
  await attempt('remove the worktrees', async () => {
    const isDoomed = (folder: string): boolean =>
      folder.startsWith(`${run.folder.worktrees}/`) && !unsaved.has(folder);
    if (unsaved.size === 0) discard(run.folder.home, run.folder.worktrees);
    await run.inTurn(() => removeWorktrees(run.git.folder, isDoomed));
  });

  const fromGit = await attempt('read what has landed', () => reconcile(run, reported));
  if (fromGit)
    await attempt('tidy the refs of landed work', () => tidy(run, fromGit.state, fromGit.keptKeys));
  const unconfirmed = {
    status: 'failed',
    error: 'git could not confirm what has landed.',
  } as const;
  const state = fromGit?.state ?? {
    ...reported,
    ...(reported.status === 'succeeded' && unconfirmed),
  };
  const resting = { ...state, tasks: state.tasks.map(atRest), extras: state.extras.map(atRest) };
  const accounts = await attempt('add up what the agents used', () => tallyUp(run, resting));
  const ended: Ended = {
    state: accounts?.state ?? resting,
    denied: accounts?.denied ?? {},
    scopes: fromGit?.scopes ?? {},
    branch: fromGit?.branch ?? { kind: 'current' },
    workRefs: fromGit ? workRefsOf(run, state, fromGit.keptKeys) : {},
    report: run.folder.report,
    warnings,
    unsaved: [...unsaved].filter((folder) => fs.existsSync(folder)),
  };
  return publishReport(run.folder, ended);
}

function atRest(record: TaskRecord): TaskRecord {
  return {
    ...record,
    state: record.state === 'running' ? 'pending' : record.state,
    doing: undefined,
    work: undefined,
  };
}

/** Git has the last word: a landing can outrun a cancellation, and the user can revert one. */
async function reconcile(
  run: ActiveRun,
  state: RunState,
): Promise<{
  state: RunState;
  branch: BranchState;
  keptKeys: Set<string>;
  scopes: Ended['scopes'];
}> {
  // A run that has succeeded takes in nothing more, since no gate would see it.
  const { head, branch } = await run.refs.finish(state.status !== 'succeeded');
  const [commits, kept] = await Promise.all([run.landed(), run.workRefs.all()]);
  const landed = matchTasks(run.snapshot.tasks, commits);

  let { status, error } = state;
  const tasks = state.tasks.map((record, position): TaskRecord => {
    const commit = landed.get(position)?.commit;
    if (commit) return { ...record, state: 'landed', commit, reason: undefined };
    if (record.state !== 'landed') return record;
    error ??= `Task ${run.folder.labelOf(position).id} was reverted while the run was open.`;
    return { state: 'pending' };
  });
  if (status === 'succeeded' && (error || branch.kind === 'diverged')) status = 'failed';

  return {
    state: { ...state, status, error, head, tasks },
    branch,
    scopes: Object.fromEntries(
      [...landed].map(([position, { changes }]) => [
        position,
        scopeOf(present(run.task(position), 'a task'), changes),
      ]),
    ),
    keptKeys: new Set(inEdition(kept, run.opened.edition).map(({ key }) => key)),
  };
}

function recordsOf(state: RunState): [position: number, record: TaskRecord][] {
  return [
    ...state.tasks.entries(),
    ...EXTRA_POSITIONS.map((position): [number, TaskRecord] => [
      position,
      recordAt(state, position),
    ]),
  ];
}

function workRefsOf(run: ActiveRun, state: RunState, keptKeys: Set<string>): Ended['workRefs'] {
  const unlanded = recordsOf(state).filter(
    ([position, record]) => record.state !== 'landed' && keptKeys.has(run.workKey(position)),
  );
  return Object.fromEntries(
    unlanded.map(([position]) => [position, run.workRefs.refOf(run.workKey(position))]),
  );
}

/** Drops the notes and the kept work that have served their purpose. */
async function tidy(run: ActiveRun, state: RunState, keptKeys: Set<string>): Promise<void> {
  const records = recordsOf(state);
  const { notes } = run.folder.plan;
  const open = new Set(
    records.flatMap(([position, record]) =>
      record.state === 'landed' ? [] : run.folder.labelOf(position).title,
    ),
  );
  const all = notes.read();
  if (all) notes.write(all.filter(([title]) => open.has(title)));

  const keysOf = (isWanted: (record: TaskRecord) => boolean): string[] =>
    records
      .flatMap(([position, record]) => (isWanted(record) ? run.workKey(position) : []))
      .filter((key) => keptKeys.has(key));
  await run.workRefs.tidy(
    keysOf((record) => record.commit !== undefined),
    keysOf((record) => record.work?.finished === false),
  );
}
