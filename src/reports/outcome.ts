// What a person needs to be told about a run, whatever shows it.
import path from 'node:path';
import prettyMs from 'pretty-ms';
import type { Finding } from '../agents/verdict.js';
import { isExtraId } from '../protocol/extras.js';
import { shellWord, some } from '../text.js';
import { allSteps, type RunView, type TaskView } from './run-view.js';
import { describeSuccess, REASONS } from './wording.js';

export function elapsed(
  { startedAt, endedAt }: { startedAt: string | null; endedAt: string | null },
  now?: number,
): string {
  const end = endedAt ? Date.parse(endedAt) : now;
  if (!startedAt || end === undefined) return '';
  const ms = Math.max(0, end - Date.parse(startedAt));
  return ms < 59_950 ? `${(ms / 1000).toFixed(1)}s` : prettyMs(ms, { secondsDecimalDigits: 0 });
}

/** A task's state, with what its bare name leaves out. */
export function describeState(task: TaskView): string {
  if (isExtraId(task.id) && task.state === 'landed') return describeSuccess(task.id);
  if (task.state === 'quarantined') return `quarantined (${task.reason})`;
  if (task.state === 'skipped') return `skipped (${task.detail})`;
  if (task.state === 'done') return 'done (ticked in the plan)';
  if (task.state === 'pending' && task.startedAt) return 'pending (interrupted)';
  if (task.state !== 'landed') return task.state;
  if (!task.startedAt) return 'landed (by an earlier run)';
  return task.unverified ? 'landed (unverified)' : 'landed';
}

export function describeFinalCheck({ finalCheck, gates }: RunView): string {
  if (gates.length === 0) return 'There was no final check, since the repository has no gate.';
  if (finalCheck.state === 'landed')
    return `The final check passed on a fresh checkout${finalCheck.commit ? ', after a fix' : ''}.`;
  if (finalCheck.state === 'quarantined') return 'The final check failed.';
  return finalCheck.startedAt ? 'The final check did not finish.' : 'The final check did not run.';
}

/** The run's warnings, and what its gates could not vouch for. */
export function cautions(run: RunView): string[] {
  const unverified = run.tasks.filter((task) => task.unverified).map((task) => task.id);
  return [
    ...run.warnings,
    ...run.gates.flatMap(({ command, standing }) =>
      standing === 'excused'
        ? `The gate "${command}" is red on the base commit. It judges no task until it has been green once.`
        : [],
    ),
    ...run.tasks.flatMap(({ id, deletedTests }) =>
      deletedTests.length > 0 ? `Task ${id} deleted a test: ${some(deletedTests)}.` : [],
    ),
    ...(run.endedAt && unverified.length > 0
      ? [`No gate judged task ${some(unverified, 20)}.`]
      : []),
  ];
}

export function failures(run: RunView): TaskView[] {
  const failed = allSteps(run).filter((task) => task.state === 'quarantined');
  // Tasks that were refused an agent never started. They share one cause, which is told once.
  const started = failed.filter((task) => task.startedAt);
  const untold = failed.filter(({ reason }) => !started.some((task) => task.reason === reason));
  return [...started, ...new Map(untold.reverse().map((task) => [task.reason, task])).values()];
}

export function nameOf(task: TaskView): string {
  return isExtraId(task.id) ? task.title : `Task ${task.id}, ${task.title}`;
}

export function describeReview({ review }: RunView): string {
  const reviewers = review?.steps.slice(0, 2) ?? [];
  if (!review || reviewers.every((step) => !step.startedAt))
    return review ? 'The review did not run.' : '';
  if (reviewers.some((step) => step.state !== 'landed'))
    return 'The review did not finish, so the work is not approved.';
  const blocking = review.findings.filter(({ severity }) => severity === 'blocking').length;
  return review.findings.length > 0
    ? `The review left ${blocking} blocking and ${review.findings.length - blocking} minor findings open.`
    : 'The review left no finding open.';
}

export function placeOf({ file, line }: Finding): string {
  return file ? [file, line].filter(Boolean).join(':') : '';
}

/** The plan as a command's argument, for someone in `cwd`; by default at the repository's root. */
export function planArgument(run: RunView, cwd = run.repository): string {
  const relative = path.isAbsolute(run.plan)
    ? run.plan
    : path.relative(cwd, path.join(run.repository, run.plan));
  return shellWord(relative.startsWith('-') ? `./${relative}` : relative);
}

/** What to do about a quarantined task. */
export function remedyFor(task: TaskView, plan: string): { advice: string; command: string } {
  const advice = task.reason ? REASONS[task.reason].remedy : 'Try again';
  if (task.reason === 'needs-answer')
    return { advice, command: `kept retry ${plan} ${task.id} --note "your answer"` };
  const isFinalRed = task.id === 'final' && task.reason === 'gate-red-code';
  return {
    advice: isFinalRed ? 'Commit a fix to the branch' : advice,
    command: `kept run ${plan}`,
  };
}
