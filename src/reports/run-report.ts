import { oneLine, shellWord } from '../text.js';
import { codeBlock, codeSpan, escapeMarkdown, table } from './markdown.js';
import {
  cautions,
  describeFinalCheck,
  describeState,
  elapsed,
  failures,
  planArgument,
  remedyFor,
} from './outcome.js';
import type { RunView, TaskView } from './run-view.js';
import { renderTimeline } from './timeline.js';
import { describeCounts, describeRungs, REASONS } from './wording.js';

/** The report of an ended run, in Markdown. Its first line ends with the run's state. */
export function renderReport(run: RunView): string {
  const notes = cautions(run).map((caution) => `- ${text(caution)}`);
  const blocks = [
    `# ${text(run.title)}: ${run.state}`,
    `${describeCounts(run.tasks)}, on ${codeSpan(run.branch)} in ${elapsed(run)}. ${describeFinalCheck(run)}`,
    run.error && `**${text(run.error)}**`,
    ...nextStep(run),
    ...failures(run).flatMap((task) => failure(run, task)),
    ...(notes.length > 0 ? ['## Worth knowing', notes.join('\n')] : []),
    '## Tasks',
    taskTable(run),
    ...interrupted(run),
    ...renderTimeline(run),
    '## The run',
    facts(run),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function text(value: string): string {
  return escapeMarkdown(oneLine(value));
}

function nextStep(run: RunView): string[] {
  if (run.state === 'succeeded')
    return ['Look over the work with:', codeBlock(`git log --stat HEAD..${run.branch}`, 'sh')];
  if (failures(run).length > 0) return [];
  return ['To carry on from where it stopped:', codeBlock(`kept run ${planArgument(run)}`, 'sh')];
}

function failure(run: RunView, task: TaskView): string[] {
  const { evidence, reason } = task;
  const { advice, command } = remedyFor(task, planArgument(run));
  const name = task === run.finalCheck ? 'The final check' : `Task ${task.id}, ${text(task.title)}`;
  const hasOwnDetail = task.detail && task.detail !== evidence?.summary;
  return [
    `## ${name}: ${reason}`,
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
  const tasks = run.finalCheck.startedAt ? [...run.tasks, run.finalCheck] : run.tasks;
  return table(
    ['Task', 'Title', 'State', 'Commit', 'Time', 'Rungs'],
    tasks.map((task) => [
      task.id,
      text(task.title),
      describeState(task),
      task.commit ? codeSpan(task.commit.slice(0, 10)) : '',
      elapsed(task, Date.parse(run.endedAt ?? run.startedAt)),
      describeRungs(task.rungs),
    ]),
  );
}

function interrupted(run: RunView): string[] {
  const lines = [...run.tasks, run.finalCheck].flatMap(({ id, work, state }) =>
    work && state !== 'quarantined'
      ? `- Task ${id}: ${codeSpan(`git show ${shellWord(work)}`)}`
      : [],
  );
  return lines.length > 0
    ? ['Unfinished work is kept, and the next run starts from it:', lines.join('\n')]
    : [];
}

function facts(run: RunView): string {
  const code = (value: string): string => codeSpan(oneLine(value));
  return [
    `- Plan: ${code(run.plan)} in ${code(run.repository)}`,
    `- Gates: ${run.gates.map((gate) => code(gate.command)).join(', ') || "none but the tasks' own Acceptance"}`,
    ...(run.setup ? [`- Set-up: ${code(run.setup)}`] : []),
    `- Head: ${code(run.head)}`,
    `- From ${run.startedAt} to ${run.endedAt}`,
    `- Workflow ${code(run.id)}, kept ${run.build}`,
  ].join('\n');
}
