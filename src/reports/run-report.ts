import path from 'node:path';
import { maskCredentials } from '../oversight/credentials.js';
import { oneLine, shellWord, some } from '../text.js';
import { codeBlock, codeSpan, escapeMarkdown, table } from './markdown.js';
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
} from './outcome.js';
import { allSteps, type RunView, type TaskView } from './run-view.js';
import { renderTimeline } from './timeline.js';
import { describeCounts, describeRungs, describeUsage, REASONS } from './wording.js';

/**
 * The report of an ended run, in Markdown. Its first line ends with the run's state. A public one,
 * for a pull request, leaves out what is about the user's machine.
 */
export function renderReport(run: RunView, { isPublic = false } = {}): string {
  const notes = cautions(isPublic ? { ...run, warnings: [] } : run).map(
    (caution) => `- ${text(caution)}`,
  );
  const blocks = [
    `# ${text(run.title)}: ${run.state}`,
    `${describeCounts(run.tasks)}, on ${codeSpan(run.branch)} in ${elapsed(run)}. ${[describeFinalCheck(run), describeReview(run)].join(' ').trim()}`,
    ...findings(run),
    run.error && `**${text(run.error)}**`,
    ...(isPublic ? [] : nextStep(run)),
    ...failures(run).flatMap((task) => failure(run, task)),
    ...(notes.length > 0 ? ['## Worth knowing', notes.join('\n')] : []),
    ...beyondThePlan(run),
    ...(isPublic ? [] : denials(run)),
    '## Tasks',
    taskTable(run),
    ...interrupted(run),
    ...renderTimeline(run),
    '## The run',
    facts(run, isPublic),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function text(value: string): string {
  return escapeMarkdown(maskCredentials(oneLine(value)));
}

function findings({ review }: RunView): string[] {
  const items = (review?.findings ?? []).map((finding) => {
    const place = placeOf(finding) && ` (${codeSpan(oneLine(placeOf(finding)))})`;
    return `- **${finding.severity}:** ${text(finding.title)}${place}${finding.detail ? `. ${text(finding.detail)}` : ''}`;
  });
  return items.length > 0 ? ['## Open findings', items.join('\n')] : [];
}

function beyondThePlan({ tasks }: RunView): string[] {
  const section = (heading: string, key: 'deletedTests' | 'unlisted'): string[] => {
    const items = tasks
      .filter((task) => task[key].length > 0)
      .map(
        (task) =>
          `- Task ${task.id}: ${some(
            task[key].map((file) => codeSpan(oneLine(file))),
            50,
          )}`,
      );
    return items.length > 0 ? [heading, items.join('\n')] : [];
  };
  return [
    ...section('## Deleted tests', 'deletedTests'),
    ...section('## Files changed beyond those listed', 'unlisted'),
  ];
}

function denials(run: RunView): string[] {
  const items = allSteps(run).flatMap(({ id, denied }) =>
    denied.map((what) => `- Task ${id}: ${codeSpan(oneLine(what))}`),
  );
  const remedy = 'If an agent needs one of these, add it to `permissions` in kept.yaml.';
  return items.length > 0 ? ['## Denied to agents', items.join('\n'), remedy] : [];
}

function nextStep(run: RunView): string[] {
  if (run.state === 'succeeded')
    return [
      'Look over the work, and then bring it in:',
      codeBlock(`git log --stat HEAD..${run.branch}\nkept land ${planArgument(run)}`, 'sh'),
    ];
  if (failures(run).length > 0) return [];
  return ['To carry on from where it stopped:', codeBlock(`kept run ${planArgument(run)}`, 'sh')];
}

function failure(run: RunView, task: TaskView): string[] {
  const { evidence, reason } = task;
  const { advice, command } = remedyFor(task, planArgument(run));

  const hasOwnDetail = task.detail && task.detail !== evidence?.summary;
  return [
    `## ${text(nameOf(task))}: ${reason}`,
    `${reason ? REASONS[reason].meaning : ''}${hasOwnDetail ? ` Detail: ${codeSpan(oneLine(task.detail ?? ''))}` : ''}`,
    evidence ? text(evidence.summary) : '',
    evidence?.command || evidence?.output
      ? codeBlock(
          [evidence.command && `$ ${evidence.command}`, evidence.output].filter(Boolean).join('\n'),
        )
      : '',
    [
      evidence?.log && `- Log: ${codeSpan(evidence.log)}`,
      task.work
        ? `- Its work is kept: ${codeSpan(`git show ${shellWord(task.work)}`)}`
        : '- It left no work to keep.',
    ]
      .filter(Boolean)
      .join('\n'),
    `${advice}, then run:`,
    codeBlock(command, 'sh'),
  ];
}

function taskTable(run: RunView): string {
  const tasks = allSteps(run).filter(
    (task, position) => position < run.tasks.length || task.startedAt,
  );
  return table(
    ['Task', 'Title', 'State', 'Commit', 'Time', 'Rungs', ...(run.usage ? ['Usage'] : [])],
    tasks.map((task) => [
      task.id,
      text(task.title),
      describeState(task),
      task.commit ? codeSpan(task.commit.slice(0, 10)) : '',
      elapsed(task, Date.parse(run.endedAt ?? run.startedAt)),
      describeRungs(task.rungs),
      ...(run.usage ? [text(describeUsage(task.usage))] : []),
    ]),
  );
}

function interrupted(run: RunView): string[] {
  const lines = allSteps(run).flatMap(({ id, work, state }) =>
    work && state !== 'quarantined'
      ? `- Task ${id}: ${codeSpan(`git show ${shellWord(work)}`)}`
      : [],
  );
  return lines.length > 0
    ? ['Unfinished work is kept, and the next run starts from it:', lines.join('\n')]
    : [];
}

function facts(run: RunView, isPublic: boolean): string {
  const code = (value: string): string => codeSpan(maskCredentials(oneLine(value)));
  return [
    isPublic
      ? `- Plan: ${code(path.isAbsolute(run.plan) ? path.basename(run.plan) : run.plan)}`
      : `- Plan: ${code(run.plan)} in ${code(run.repository)}`,
    `- Gates: ${run.gates.map((gate) => code(gate.command)).join(', ') || "none but the tasks' own Acceptance"}`,
    ...(run.setup ? [`- Set-up: ${code(run.setup)}`] : []),
    ...(isPublic ? [] : run.permissions).map((line) => `- Agent ${text(line)}`),
    ...(run.usage ? [`- Usage: ${text(describeUsage(run.usage))}`] : []),
    `- Head: ${code(run.head)}`,
    `- From ${run.startedAt} to ${run.endedAt}`,
    `- Workflow ${code(run.id)}, kept ${run.build}`,
  ].join('\n');
}
