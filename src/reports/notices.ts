// What a run says to its topic.
import path from 'node:path';
import { hasEnded } from '../protocol/run-state.js';
import { oneLine } from '../text.js';
import { describeFinalCheck, elapsed, failures, nameOf, remedyFor } from './outcome.js';
import type { RunView, TaskView } from './run-view.js';
import { describeCounts, REASONS } from './wording.js';

const FAILURES_TOLD = 5;

function nameOfRun({ title, repository }: RunView): string {
  return `“${title}” in ${path.basename(repository)}`;
}

/** A run's true state, in a few lines. */
export function wordStanding(run: RunView): string {
  const state = {
    succeeded: 'has succeeded',
    failed: 'has failed',
    cancelled: 'was cancelled',
    terminated: 'was terminated',
    running: 'is still running',
    paused: 'is paused',
  }[run.state];
  const failed = failures(run);
  return [
    `The run of ${nameOfRun(run)} ${state}: ${describeCounts(run.tasks)}${hasEnded(run.state) ? `, in ${elapsed(run)}. ${describeFinalCheck(run)}` : '.'}`,
    ...(run.error ? [oneLine(run.error)] : []),
    ...failed.slice(0, FAILURES_TOLD).map((task) => `${nameOf(task)}: ${task.reason}`),
    ...(failed.length > FAILURES_TOLD ? [`And ${failed.length - FAILURES_TOLD} more.`] : []),
    hasEnded(run.state) ? `Report: ${run.report}` : `See: kept show ${run.id}`,
  ].join('\n');
}

export function wordTaskNotice(run: RunView, task: TaskView): string {
  const about = `${nameOf(task)}, of ${nameOfRun(run)},`;
  if (task.state !== 'quarantined')
    return `${about} is ${task.step}.\nTo try again now: kept retry ${run.id} ${task.id}`;
  if (task.reason === 'needs-answer')
    return `${about} has a question:\n\n${task.detail}\n\nAnswer it with: ${remedyFor(task, run.id).command}`;
  return [
    `${about} is quarantined (${task.reason}). ${task.reason ? REASONS[task.reason].meaning : ''}`,
    task.evidence?.summary ?? task.detail,
    `${remedyFor(task, run.id).advice}, then: kept retry ${run.id} ${task.id}`,
  ]
    .filter(Boolean)
    .join('\n');
}
