// One turn of an agent: prepare its worktree, run it, keep what it made.
import fs from 'node:fs';
import path from 'node:path';
import { writePrompt } from '../agents/prompt.js';
import { present } from '../errors.js';
import { classifyAgentFailure, readSignOff, type SignOff } from '../failures/agent-evidence.js';
import type { Setback } from '../failures/rungs.js';
import { conflictsIn } from '../git/trailers.js';
import { capLog, readTail } from '../processes/log.js';
import type { EvidenceRef } from '../protocol/run-state.js';
import type { TurnRequest, TurnResult } from '../protocol/steps.js';
import { printable } from '../text.js';
import type { ActiveRun, Step } from './active-run.js';
import { collect, describeConflict, keepWork, type Collected, type Handover } from './collect.js';
import { examine, keepEvidence, runPart, succeeded } from './commands.js';
import { FINAL_CHECK } from './final-check.js';
import { Workspace } from './workspace.js';

const AGENT_PART = 1;
const LAST_WORDS_BYTES = 16_384;
const SETBACKS = {
  code: 'agent-crashed',
  infra: 'agent-offline',
  quota: 'agent-quota',
  auth: 'agent-auth',
} as const;

interface AgentEnd {
  failure?: { setback: Setback; evidence: EvidenceRef };
  signOff?: SignOff;
  lastWords?: { short: string; log: string };
}

export async function takeTurn(run: ActiveRun, step: Step, turn: TurnRequest): Promise<TurnResult> {
  const workspace = new Workspace(run, turn.worktree);
  const handoverFile = step.folder.file<Handover>('handover');
  let handover = handoverFile.read();

  if (!handover) {
    await workspace.enter(step, turn.onto);
    // Earlier work may have changed the dependencies, and then setting up for `onto` would undo that.
    const failure =
      turn.work && workspace.hasBeenSetUp
        ? null
        : await workspace.setUp(step, turn.task, turn.onto);
    if (failure && turn.role === 'implement') {
      return {
        work: turn.work,
        setback: { kind: 'setup-failed', diagnosis: failure.diagnosis },
        evidence: failure.evidence,
      };
    }
    handover = { turn, conflicts: await applyEarlierWork(run, workspace, turn) };
    handoverFile.write(handover);
  }

  const needsAgent = turn.role !== 'resolve' || handover.conflicts.length > 0;
  const end = needsAgent ? await runAgent(run, step, handover, workspace.folder) : {};
  const collected = await collect(run, handover, end.signOff?.kind === 'no-change');
  const outcome = judge(run, step, turn, end, collected);

  const isAcceptedAsIs = !outcome && run.task(turn.task) !== undefined;
  const work =
    collected.isChanged || isAcceptedAsIs
      ? await keepWork(run, turn, collected, !outcome)
      : undefined;
  // An agent that stopped short has not chosen to drop the earlier work.
  const isEmpty = (isAcceptedAsIs && !collected.isChanged) || undefined;
  return { ...outcome, isEmpty, work: work ?? (end.failure ? turn.work : undefined) };
}

async function applyEarlierWork(
  run: ActiveRun,
  workspace: Workspace,
  turn: TurnRequest,
): Promise<Handover['conflicts']> {
  if (!turn.work) {
    const [firstTry] =
      turn.agent === 'fallback'
        ? (await run.workRefs.all()).filter(({ key }) => key === run.workKey(turn.task))
        : [];
    if (firstTry) await run.workRefs.setAside(firstTry.key, firstTry.work.commit);
    return [];
  }
  await workspace.checkOut(turn.onto);
  const fresh = await workspace.apply(turn.work.commit);
  const inherited = turn.work.finished
    ? []
    : conflictsIn(await run.git.run(['cat-file', 'commit', turn.work.commit]));
  // Work with conflicts has the version without them as its second parent. Taking an unmarked
  // conflict from there again is the only way to put it before the agent once more.
  const conflicts = [...new Set([...fresh, ...inherited])].map((file) =>
    describeConflict(workspace, file),
  );
  const lost = conflicts.some(({ file, unmarked }) => unmarked && !fresh.includes(file));
  if (!lost) return conflicts;
  const commit = await run.git.run(['rev-parse', `${turn.work.commit}^2`]);
  return applyEarlierWork(run, workspace, { ...turn, work: { ...turn.work, commit } });
}

async function runAgent(
  run: ActiveRun,
  step: Step,
  handover: Handover,
  cwd: string,
): Promise<AgentEnd> {
  const { turn } = handover;
  const { settings } = run.snapshot;
  const stdinFile = path.join(step.folder.path, 'prompt.md');
  await step.folder.file<true>('prompted').once(async () => {
    await fs.promises.writeFile(stdinFile, promptFor(run, handover), { flush: true });
    return true;
  });

  const part = {
    number: AGENT_PART,
    task: turn.task,
    kind: `agent (${turn.role})`,
    command: present(turn.agent === 'fallback' ? settings.fallback : settings.agent, 'the agent')
      .command,
    cwd,
    stdinFile,
    env: { KEPT_ROLE: turn.role },
    timeoutMs: settings.timeouts.agent,
    idleMs: settings.timeouts.idle,
  };
  const { ending, log } = await runPart(run, step, part);
  await capLog(log);
  const output = printable(readTail(log, LAST_WORDS_BYTES));
  if (succeeded(ending)) {
    return {
      signOff: readSignOff(output),
      lastWords: { short: output.trim().split('\n').slice(-12).join('\n').slice(-2000), log },
    };
  }
  const { evidence } = await examine(run, step, part, ending);
  const kind = SETBACKS[ending.kind === 'exited' ? classifyAgentFailure(output) : 'code'];
  return { failure: { setback: { kind }, evidence } };
}

function promptFor(run: ActiveRun, { turn, conflicts }: Handover): string {
  const { title, context, gates, settings } = run.snapshot;
  const task = run.task(turn.task);
  const evidence =
    turn.evidence && run.folder.step(turn.evidence.step).evidence(turn.evidence.part).read();
  return writePrompt(turn.role, {
    planTitle: title,
    context,
    task: task?.text,
    note: new Map(run.folder.plan.notes.read()).get((task ?? FINAL_CHECK).title),
    gates: [...gates, ...(task?.acceptance ?? [])],
    protect: settings.protect,
    conflicts: conflicts.map(({ file }) => file),
    after: turn.after,
    failure: evidence && { ...evidence, output: evidence.long ?? '' },
  });
}

/** What stands between this turn's work and the gates, if anything. */
function judge(
  run: ActiveRun,
  step: Step,
  turn: TurnRequest,
  end: AgentEnd,
  collected: Collected,
): Omit<TurnResult, 'work'> | undefined {
  const because = (
    setback: Setback,
    summary: string,
    lines?: string[],
  ): Omit<TurnResult, 'work'> => {
    const shown = lines
      ? { long: lines.join('\n'), short: lines.slice(0, 20).join('\n') }
      : end.lastWords;
    return { setback, evidence: keepEvidence(step, AGENT_PART, { summary, ...shown }) };
  };
  const task = run.task(turn.task);

  if (end.failure) return end.failure;
  if (end.signOff?.kind === 'blocked')
    return because({ kind: 'question' }, end.signOff.text || 'The agent is blocked.');
  if (collected.unresolved.length > 0) {
    return because(
      { kind: 'unresolved' },
      'The agent left conflicts in these files.',
      collected.unresolved,
    );
  }
  if (collected.violations.length > 0) {
    const setback = {
      kind: 'gate-red',
      diagnosis: { class: 'code' },
      ranBesideOthers: false,
    } as const;
    return because(
      setback,
      'The work breaks a rule, which counts as a red gate.',
      collected.violations,
    );
  }
  if (collected.isChanged || !task) return undefined;
  if (end.signOff?.kind !== 'no-change')
    return because({ kind: 'no-change' }, 'The agent changed nothing.');
  if (!task.mustChange) return undefined;
  return because(
    { kind: 'no-change' },
    'The agent says that no change is needed, but the task lists files to change.',
  );
}
