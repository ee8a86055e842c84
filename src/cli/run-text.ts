// A run in a terminal: its heading, its table of tasks and its outcome.
import cliTruncate from 'cli-truncate';
import { hasEnded } from '../protocol/run-state.js';
import {
  cautions,
  describeFinalCheck,
  describeReview,
  nameOf,
  placeOf,
  describeState,
  elapsed,
  failures,
  planArgument,
  remedyFor,
} from '../reports/outcome.js';
import type { RunView, TaskView } from '../reports/run-view.js';
import { describeCounts, describeRungs, describeUsage, REASONS } from '../reports/wording.js';
import { oneLine, printable } from '../text.js';
import { columns } from './columns.js';
import type { Colors } from './output.js';

const MARKS = {
  pending: ['·', 'dim'],
  running: ['▸', 'cyan'],
  landed: ['✓', 'green'],
  done: ['✓', 'dim'],
  quarantined: ['✗', 'red'],
  skipped: ['-', 'yellow'],
} as const;

const FAILURES_SHOWN = 5;

export function heading(run: RunView, colors: Colors): string[] {
  const gates =
    run.gates.map((gate) => oneLine(gate.command)).join(', ') || "only the tasks' Acceptance";
  return [
    `${colors.bold(run.title)} → ${run.branch}`,
    colors.dim(`${run.setup ? `Set-up: ${oneLine(run.setup)}. ` : ''}Gates: ${gates}`),
    ...run.permissions.map((line) => colors.dim(`Agent ${oneLine(line)}`)),
  ];
}

export function stateAndCommit(task: TaskView): string {
  return [describeState(task), task.commit?.slice(0, 7)].join(' ').trim();
}

export function taskTable(
  run: RunView,
  tasks: TaskView[],
  colors: Colors,
  titleWidth = 40,
): string[] {
  const now = run.endedAt ? Date.parse(run.endedAt) : Date.now();
  const rows = tasks.map((task) => {
    const aside = [describeRungs(task.rungs), describeUsage(task.usage), task.output]
      .filter(Boolean)
      .join(' · ');
    const state = task.step ? cliTruncate(task.step, 32) : stateAndCommit(task);
    return [
      task.id,
      cliTruncate(task.title, titleWidth),
      colors[MARKS[task.state][1]](state),
      elapsed(task, now),
      aside && colors.dim(aside),
    ];
  });
  // The marks are all one cell wide, and the first measuring of anything but ASCII takes 25 ms.
  const lines = columns(rows);
  return tasks.map(({ state }, row) => {
    const [mark, color] = MARKS[state];
    return `${colors[color](mark)} ${lines[row]}`;
  });
}

export function standing(run: RunView, colors: Colors): string {
  const color =
    run.state === 'succeeded' ? colors.green : hasEnded(run.state) ? colors.red : colors.cyan;
  return `${colors.bold(color(run.state))}: ${describeCounts(run.tasks)} (${[elapsed(run, Date.now()), describeUsage(run.usage)].filter(Boolean).join('; ')})`;
}

/** What follows the table. */
export function outcome(run: RunView, colors: Colors, cwd: string, isDemo = false): string[] {
  const plan = planArgument(run, cwd);
  const failed = failures(run);
  const hasStopped = run.state === 'cancelled' || run.state === 'terminated';
  return [
    ...(run.review?.findings ?? []).map((finding) =>
      colors.yellow(
        oneLine(`Open finding (${finding.severity}): ${finding.title} ${placeOf(finding)}`),
      ),
    ),
    ...failed.slice(0, FAILURES_SHOWN).flatMap((task) => [...failure(task, plan, colors), '']),
    ...cautions(run).map((caution) => colors.yellow(`Note: ${oneLine(caution)}`)),
    ...(run.error ? [colors.red(oneLine(run.error))] : []),
    `${standing(run, colors)}${hasEnded(run.state) ? `. ${describeFinalCheck(run)} ${describeReview(run)}`.trimEnd() : ''}`,
    ...(hasStopped ? [`All work is kept. Carry on with: kept run ${plan}`] : []),
    ...(run.state === 'paused' ? [`Carry on with: kept resume ${plan}`] : []),
    `Branch: ${run.branch}${run.state === 'succeeded' && !isDemo ? colors.dim(` (bring it in with: kept land ${plan})`) : ''}`,
    hasEnded(run.state) ? `Report: ${printable(run.report)}` : `Follow it with: kept watch ${plan}`,
  ];
}

function failure(task: TaskView, plan: string, colors: Colors): string[] {
  const { advice, command } = remedyFor(task, plan);
  return [
    colors.red(
      `${nameOf(task)}: ${task.reason}. ${oneLine(task.evidence?.summary ?? task.detail ?? (task.reason ? REASONS[task.reason].meaning : ''))}`,
    ),
    ...commandAndOutput(task.evidence, colors),
    `  ${advice}, then: ${command}`,
  ];
}

export function commandAndOutput(
  evidence: { command: string | null; output: string | null } | null | undefined,
  colors: Colors,
): string[] {
  const lines = evidence?.output?.split('\n').filter((line) => line.trim()) ?? [];
  return [
    ...(evidence?.command ? [`  $ ${oneLine(evidence.command)}`] : []),
    ...lines.slice(0, 12).map((line) => colors.dim(`  ${cliTruncate(printable(line), 160)}`)),
  ];
}
