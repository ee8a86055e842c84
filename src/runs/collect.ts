// Turning what an agent left in a worktree into one commit.
import fs from 'node:fs';
import path from 'node:path';
import type { Change } from '../git/worktree.js';
import type { Work } from '../protocol/run-state.js';
import type { TurnRequest, TurnResult } from '../protocol/steps.js';
import { PROJECT_FILE } from '../settings/project.js';
import { digest } from '../storage/digest.js';
import { unlessMissing } from '../storage/files.js';
import type { ActiveRun } from './active-run.js';
import { draftCandidate } from './candidate.js';
import { findViolations, isTestFile, protectedBy } from './guards.js';
import type { StepFolder } from './step-folder.js';
import { setAsideSubmoduleWork } from './submodule-work.js';
import { Workspace } from './workspace.js';

/** A worktree that has been handed to an agent. Until its step has a result, it may hold unsaved work. */
export interface Handover {
  turn: TurnRequest;
  conflicts: Conflict[];
}

interface Conflict {
  file: string;
  /** For a conflict that git could not mark in the text: a hash of what git left. */
  unmarked?: string;
}

export interface Collected {
  tree: string;
  isChanged: boolean;
  unresolved: string[];
  violations: string[];
}

const MARKER = /^(?:<{7}|>{7})(?: |\r?$)/m;

function contentOf(workspace: Workspace, file: string): Buffer {
  const target = path.join(workspace.folder, file);
  const isFile = unlessMissing(() => fs.lstatSync(target).isFile());
  return isFile ? fs.readFileSync(target) : Buffer.alloc(0);
}

export function describeConflict(workspace: Workspace, file: string): Conflict {
  const content = contentOf(workspace, file);
  return MARKER.test(content.toString()) ? { file } : { file, unmarked: digest(content) };
}

/** `acceptsAsIs` is the agent's word that what git left of an unmarked conflict is right. */
export async function collect(
  run: ActiveRun,
  { turn, conflicts }: Handover,
  acceptsAsIs: boolean,
): Promise<Collected> {
  const workspace = new Workspace(run, turn.worktree);
  const unmerged = conflicts.length > 0 && !acceptsAsIs ? await workspace.unmerged() : [];
  const unresolved = conflicts.flatMap(({ file, unmarked }) => {
    const content = contentOf(workspace, file);
    const isUntouched = unmerged.includes(file) && digest(content) === unmarked;
    return isUntouched || MARKER.test(content.toString()) ? file : [];
  });

  const agent = run.snapshot.lineup.agents[turn.agent];
  if (agent && 'use' in agent) await workspace.removePlaceholders();
  const staged = await workspace.stageAll(turn.onto);
  const isLocal = await localTo(run, workspace, turn);
  const changes = staged.changes.filter((change) => !isLocal(change));
  const local = staged.changes.filter(isLocal).map(({ file }) => file);
  await workspace.unstage(local, turn.onto);
  const inSubmodules = await setAsideSubmoduleWork(run, workspace, turn, isLocal);
  const deletedTests =
    turn.role === 'fix'
      ? await restoreTests(
          workspace,
          turn.work?.commit ?? turn.onto,
          protectedBy(run.snapshot.settings.protect),
        )
      : [];

  const task = run.task(turn.task);
  const listed = (task?.hasFileList ? task.files : []).filter(
    (file) => !isLocal({ file, status: 'A' }) && !changes.some((change) => change.file === file),
  );
  const ignored = await workspace.ignoredAmong(listed);

  const isAnyUnstaged = local.length + inSubmodules.length + deletedTests.length > 0;
  const tree = isAnyUnstaged ? await workspace.stagedTree() : staged.tree;
  const { gates, settings } = run.snapshot;
  const guarded = { gates, protect: settings.protect, taskText: task?.text ?? '' };
  const violations = [
    ...(await findViolations(workspace.git, turn.onto, tree, changes, guarded)),
    ...inSubmodules,
    ...ignored.map(
      (file) =>
        `${file} is listed by the task, but git ignores it, so it would not land. If it belongs in the repository, change .gitignore; if not, delete it.`,
    ),
    ...deletedTests.map(
      (file) =>
        `${file} is a test, and a fix may not delete one. It has been restored; mend what made it fail.`,
    ),
  ];
  return { tree, isChanged: changes.length > 0, unresolved, violations };
}

/** Changes that never land: to the plan, the settings, copied files and what the set-up left. */
async function localTo(
  run: ActiveRun,
  workspace: Workspace,
  { task, onto }: TurnRequest,
): Promise<(change: Change) => boolean> {
  const { planPath, settings, repository } = run.snapshot;
  const listed = run.task(task)?.hasFileList ? (run.task(task)?.files ?? []) : [];
  const under = (folders: string[], file: string): boolean =>
    folders.some((name) => `${file}/`.startsWith(`${name}/`));
  const { leftovers } = workspace;
  // In a folder that git tracks as well, only what was really copied stays behind.
  const tracked =
    settings.copy.length > 0
      ? await run.git.list(['ls-tree', '-d', '-z', '--name-only', onto, '--', ...settings.copy])
      : [];
  const isCopied = ({ file, status }: Change): boolean =>
    under(
      settings.copy.filter((name) => !tracked.includes(name)),
      file,
    ) ||
    (status === 'A' &&
      under(settings.copy, file) &&
      fs.existsSync(path.join(repository.root, file)));
  return ({ file, status }) =>
    under([planPath, PROJECT_FILE], file) ||
    isCopied({ file, status }) ||
    (status === 'A' && under(leftovers, file) && !under(listed, file));
}

/** A protected file has a guard of its own, which may well have asked for its removal. */
async function restoreTests(
  workspace: Workspace,
  before: string,
  isProtected: (file: string) => boolean,
): Promise<string[]> {
  const args = [
    'diff-index',
    '--cached',
    '-z',
    '--find-renames',
    '--diff-filter=DR',
    '--name-status',
    before,
    '--',
  ];
  const fields = await workspace.git.list(args);
  const deleted: string[] = [];
  while (fields.length > 0) {
    const [status = '', file = ''] = fields.splice(0, 2);
    const renamedTo = status.startsWith('R') ? fields.shift() : undefined;
    if (isTestFile(file) && !isProtected(file) && !isTestFile(renamedTo ?? '')) deleted.push(file);
  }
  await workspace.unstage(deleted, before);
  return deleted;
}

/** Commits the collected tree and keeps it on the task's ref. Finished work gets its draft meanwhile. */
export async function keepWork(
  run: ActiveRun,
  turn: TurnRequest,
  collected: Collected,
  finished: boolean,
): Promise<Work> {
  const { tree, unresolved } = collected;
  // While conflicts remain, the version without them has to stay reachable.
  const parents = [turn.onto, ...(unresolved.length > 0 && turn.work ? [turn.work.commit] : [])];
  const message = run.commitMessage(turn.task, unresolved);
  const keep = async (commit: string, isFinished: boolean): Promise<Work> => {
    const work = { commit, parent: turn.onto, finished: isFinished };
    const [draft] = await Promise.all([
      isFinished ? draftCandidate(run, turn, work) : undefined,
      run.workRefs.save(run.workKey(turn.task), work),
    ]);
    return { ...work, draft };
  };
  if (!finished) return keep(await run.git.commit(tree, parents, message), false);
  // A key can lock itself overnight, and that must not cost the work.
  if (run.snapshot.signs) await keep(await run.git.commit(tree, parents, message), false);
  return keep(await run.commitToLand(tree, parents, message), true);
}

/** Gives the work of a step that was a turn, saving it first if the turn was cut short. Its processes must have ended. */
export async function salvage(run: ActiveRun, step: StepFolder): Promise<Work | undefined> {
  const handoverFile = step.file<Handover>('handover');
  const handover = handoverFile.read();
  const result = step.file<TurnResult>('result').read();
  if (!handover || result) return result?.work;

  let work: Work | undefined;
  if (fs.existsSync(new Workspace(run, handover.turn.worktree).folder)) {
    const collected = await collect(run, handover, false);
    if (collected.isChanged) work = await keepWork(run, handover.turn, collected, false);
  }
  handoverFile.remove();
  return work;
}
