// Reading from git how far a plan has come.
import fs from 'node:fs';
import { writeAgentGuard } from '../git/agent-guard.js';
import { EXTRA_POSITIONS, extraIndex } from '../protocol/extras.js';
import { BadInput } from '../errors.js';
import { inEdition, readStanding } from '../git/edition.js';
import { Git } from '../git/git.js';
import { PlanRefs } from '../git/plan-refs.js';
import { matchTasks } from '../git/trailers.js';
import { WorkRefs, type KeptWork } from '../git/work-refs.js';
import { removeWorktrees } from '../git/worktree.js';
import { toGraph } from '../plan/graph.js';
import { survey } from '../plan/schedule.js';
import { endFamily } from '../processes/end.js';
import { isComplete, recordAt, type TaskRecord, type Work } from '../protocol/run-state.js';
import { describeBranch } from '../reports/wording.js';
import { digest } from '../storage/digest.js';
import { markOf, type ActiveRun } from './active-run.js';
import { slugOf } from './plan-folder.js';
import type { Opened, RunFolder } from './run-folder.js';
import { signerOf, type SnapshotTask } from './snapshot.js';
import { Workspace } from './workspace.js';

const LABEL_LENGTH = 60;

/** Opens the plan's refs and works out where each task stands. The plan's earlier runs must have ended. */
export async function openRecord(folder: RunFolder): Promise<Opened> {
  const { repository, gitEnv, planPath, base, tasks, settings, gates, lineup } = folder.snapshot;
  const git = new Git(repository.gitDir, gitEnv);
  const existing = await PlanRefs.find(git, planPath, signerOf(folder.snapshot));
  const refs = existing ?? (await PlanRefs.create(git, planPath, folder.plan.slug, base));
  if (existing) await clearOrphans(folder, git);

  const { head, branch } = await refs.reopen(base);
  if (branch.kind === 'diverged')
    throw new BadInput(describeBranch(branch, refs.branch, refs.headRef));
  const [commits, allKept] = await Promise.all([
    refs.landed(),
    new WorkRefs(git, refs).all(),
    writeAgentGuard(git, folder.guard),
  ]);
  const { edition, replaces, landed } = await readStanding(git, folder.snapshot, commits);
  const kept = inEdition(allKept, edition);
  const works = matchTasks(tasks, kept);
  const extras: TaskRecord[] = [];
  for (const position of EXTRA_POSITIONS) {
    const work = kept.find(({ key }) => key === folder.labelOf(position).id)?.work;
    extras[extraIndex(position)] = { state: 'pending', work: work && { ...work, finished: false } };
  }
  const noted = new Map(folder.plan.notes.read());

  const records: TaskRecord[] = [];
  const warnings = replaces
    ? [
        `The file is taken for a new plan, so what landed for "${replaces.title}" counts for none of its tasks. Tick any that are done.`,
      ]
    : [];
  for (const [position, task] of tasks.entries()) {
    const commit = landed.get(position);
    const work = works.get(position);
    if (commit && commit.fingerprint !== task.fingerprint) {
      warnings.push(
        `Task ${task.id} has changed since it landed, and does not run again. To run it: git revert ${commit.commit.slice(0, 10)} on ${refs.branch}`,
      );
    }
    if (commit) records.push({ state: 'landed', commit: commit.commit });
    else if (task.done) records.push({ state: 'done' });
    else
      records.push({
        state: 'pending',
        work: work && (await resume(git, work, task, head, noted.has(task.title))),
      });
  }
  if (existing && !(await git.isAncestor(base, head))) {
    warnings.push(
      `The run continues ${refs.branch}, which lacks your checkout's newer commits. To build on them, merge them into that branch.`,
    );
  }

  return {
    refsName: refs.name,
    edition,
    workKeys: tasks.map(
      (task, position) =>
        works.get(position)?.key ??
        `${slugOf(task.title, 'task')}-${digest(folder.key + task.id, 6)}`,
    ),
    warnings,
    opening: {
      state: {
        run: folder.key,
        status: 'running',
        startedAt: Date.now(),
        head,
        gates: gates.map(() => 'unknown'),
        tasks: records,
        extras,
        agents: lineup.agents.map(() => ({})),
      },
      graph: toGraph(tasks),
      labels: tasks.map(({ id, title }) => ({
        id,
        title: [...title].slice(0, LABEL_LENGTH).join(''),
      })),
      parallel: settings.parallel,
      policy: {
        infraDelaysMs: settings.retry.infra,
        fixes: settings.retry.fixes,
        conflicts: 3 * settings.parallel + 2,
      },
      casting: {
        usual: lineup.usual,
        byTask: lineup.byTask,
        reviewer: lineup.reviewer,
        logins: lineup.logins,
      },
      budgetUsd: settings.budgetUsd,
      hasTopic: settings.topic !== undefined,
      about: { plan: planPath, repository: repository.root, branch: refs.branch },
    },
  };
}

/** Has the worktrees of the first tasks made while Temporal hands out their turns. They are numbered from 1. */
export function prepareWorktrees(run: ActiveRun): void {
  const { graph, state, parallel } = run.opened.opening;
  const { ready } = survey(graph, (task) =>
    isComplete(recordAt(state, task)) ? 'complete' : 'unstarted',
  );
  for (let number = 1; number <= Math.min(parallel, ready.length); number++)
    new Workspace(run, number).prepare(state.head);
}

/** Finished work goes back to its agent if the task, the user's note or the history under it is new. */
async function resume(
  git: Git,
  kept: KeptWork,
  task: SnapshotTask,
  head: string,
  hasNote: boolean,
): Promise<Work> {
  const isCurrent = kept.work.finished && kept.fingerprint === task.fingerprint && !hasNote;
  return { ...kept.work, finished: isCurrent && (await git.isAncestor(kept.work.parent, head)) };
}

/** What a run left whose folder has been deleted, with KEPT_HOME, say. */
async function clearOrphans(folder: RunFolder, git: Git): Promise<void> {
  await endFamily(`${markOf(folder)}=`);
  const runs = `${folder.home.path('runs')}/`;
  await removeWorktrees(
    git.folder,
    (worktree) => worktree.startsWith(runs) && !fs.existsSync(worktree),
  );
}
