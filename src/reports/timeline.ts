import { codeBlock } from './markdown.js';
import { nameOf } from './outcome.js';
import { allSteps, type RunView, type TaskView } from './run-view.js';

/** Mermaid refuses a diagram of over 50,000 characters, and nobody can read one of that size. */
const MAX_BARS = 200;
const TAGS: Partial<Record<TaskView['state'], string>> = {
  landed: 'done, ',
  quarantined: 'crit, ',
};

/** The report's section with a Gantt chart of the tasks that ran. */
export function renderTimeline(run: RunView): string[] {
  const start = Date.parse(run.startedAt);
  const ran = allSteps(run).filter((task) => task.startedAt);
  if (ran.length === 0) return [];

  // Times count from the run's start, written as times of one day so that no time zone shifts them.
  const sinceStart = (instant: string | null): string =>
    new Date(Math.max(0, Date.parse(instant ?? run.endedAt ?? run.startedAt) - start))
      .toISOString()
      .slice(0, 23);
  const bars = ran.slice(0, MAX_BARS).map((task) => {
    // Mermaid has no quoting here: it reads ":" and "#" as syntax, and a leading date or keyword too.
    const name = nameOf(task);
    const label = [...name.replace(/[^\p{L}\p{N}.'-]+/gu, ' ')].slice(0, 50).join('').trim();
    return `  ${label} :${TAGS[task.state] ?? 'active, '}${sinceStart(task.startedAt)}, ${sinceStart(task.endedAt)}`;
  });

  const isLong = Date.parse(run.endedAt ?? run.startedAt) - start > 3_600_000;
  const settings = [
    'dateFormat YYYY-MM-DDTHH:mm:ss.SSS',
    `axisFormat ${isLong ? '%Hh%M' : '%M:%S'}`,
    'todayMarker off',
  ];
  return [
    '## Timeline',
    ran.length > MAX_BARS ? `The first ${MAX_BARS} of the ${ran.length} tasks that ran.` : '',
    codeBlock(['gantt', ...settings.map((line) => `  ${line}`), ...bars].join('\n'), 'mermaid'),
  ];
}
