import {
  ApplicationFailure,
  condition,
  getExternalWorkflowHandle,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import {
  nextRung,
  type Climbed,
  type Reason,
  type RungName,
  type Setback,
} from '../failures/rungs.js';
import { ATTRIBUTES, FAILURES } from '../protocol/names.js';
import { FINAL } from '../protocol/extras.js';
import type { EvidenceRef, FindingCounts, Work } from '../protocol/run-state.js';
import type { TurnRequest } from '../protocol/steps.js';
import { REASONS, RUNGS } from '../reports/wording.js';
import { onHost } from './host.js';
import {
  runAnswers,
  taskAsks,
  type Answers,
  type Request,
  type Slot,
  type TaskInput,
  type TaskNews,
} from './task-messages.js';

/** An agent's turn followed by the gates, or the gates only. */
interface Attempt {
  turn?: Pick<TurnRequest, 'role' | 'evidence' | 'after' | 'isFresh'>;
  alone?: boolean;
}

/** Takes one task from its first turn to its landing, up the rungs of whatever goes wrong. */
export async function planTask(input: TaskInput): Promise<'landed'> {
  const task = new Task(input);
  let attempt: Attempt = input.role
    ? { turn: { role: input.role, isFresh: input.role === 'review' } }
    : {};

  for (;;) {
    const setback = (await task.takeTurn(attempt)) ?? (await task.land(attempt));
    if (!setback) return task.landed();

    const next = nextRung(setback, task.climbed, input.policy);
    if ('quarantine' in next) throw task.quarantine(next.quarantine);
    attempt = task.climb(next.rung, setback, attempt);
    if (next.waitMs) await task.wait(next.waitMs);
  }
}

class Task {
  readonly climbed: Climbed = {};
  private work: Work | undefined;
  private evidence: EvidenceRef | undefined;
  private slot: Slot | undefined;
  private wantsFallback = false;
  private lastTurn: TaskNews['turn'];
  private findings: FindingCounts | undefined;
  private hasHadTurn = false;
  private isEmpty = false;
  /** The run has its next request already: from its start, or from the turn that has just finished. */
  private isQueued: boolean;
  private readonly answers: unknown[] = [];
  private readonly story: string[] = [];

  constructor(private readonly input: TaskInput) {
    this.work = input.work;
    this.slot = input.slot;
    this.isQueued = !input.role;
    setHandler(runAnswers, (answer) => void this.answers.push(answer));
  }

  async takeTurn({ turn }: Attempt): Promise<Setback | undefined> {
    if (!turn) return undefined;
    const { run, host, task } = this.input;
    const { wantsFallback } = this;
    const slot =
      this.slot ??
      (await this.ask({ kind: 'slot', role: turn.role, wantsFallback }, 'Waiting for an agent'));
    if ('refusal' in slot) return { kind: 'refused', reason: slot.refusal };
    const { step, worktree, head, agent } = slot;
    this.slot = undefined;

    // A fixer has to see the very tree that was red, and a restarted agent the one that it left.
    const movesUp = turn.role === 'resolve' || (!this.hasHadTurn && !this.work?.finished);
    const onto = movesUp ? head : (this.work?.parent ?? head);
    this.hasHadTurn = true;
    this.show(`The agent is at work (${turn.role})`);
    const request = {
      ...turn,
      run,
      step,
      task,
      worktree,
      onto,
      work: this.work,
      agent,
      holds: this.climbed.nudge,
    };
    const result = await onHost(host, `Agent: ${turn.role}`).takeTurn(request);
    if (result.setback) this.lastTurn = { agent, usage: result.usage, setback: result.setback };
    else this.isQueued = true;
    this.findings = result.findings;
    this.work = result.work;
    this.isEmpty = result.isEmpty ?? false;
    this.evidence = result.evidence;
    return result.setback;
  }

  async land({ alone = false }: Attempt): Promise<Setback | undefined> {
    const verdict = await this.ask({ kind: 'landing', alone }, 'In the landing queue');
    if (verdict.landed) return undefined;
    this.work = verdict.work ?? this.work;
    this.evidence = verdict.evidence;
    const { setback } = verdict;
    // There is nothing for a fixer to mend: the agent was wrong that the task needs no change.
    const isRedForCode =
      setback.kind === 'gate-red' && setback.diagnosis.class === 'code' && !setback.ranBesideOthers;
    return this.isEmpty && isRedForCode ? { kind: 'no-change' } : setback;
  }

  async wait(ms: number): Promise<void> {
    await this.ask({ kind: 'wait', ms }, `Waiting ${ms / 1000} s before trying again`);
  }

  /** Counts a rung, and gives the attempt that it calls for. */
  climb(rung: RungName, setback: Setback, last: Attempt): Attempt {
    this.climbed[rung] = (this.climbed[rung] ?? 0) + 1;
    this.story.push(`- ${RUNGS[rung].name}: ${RUNGS[rung].cause}`);
    const sameTurn = { role: 'implement', ...last.turn, isFresh: false } as const;

    switch (rung) {
      case 'infra-retry':
        return setback.kind === 'setup-failed' ? last : { alone: true };
      case 'alone':
        return { alone: true };
      case 'fix':
        return { turn: { role: 'fix', evidence: this.evidence } };
      case 'fallback':
        this.wantsFallback = true;
        this.work = undefined;
        return {
          turn: {
            role: this.input.task < 0 ? 'fix' : 'implement',
            evidence: this.input.task === FINAL ? this.evidence : undefined,
            isFresh: true,
          },
        };
      case 'resolve':
      case 'resolve-again':
        return { turn: { role: 'resolve' } };
      case 'nudge':
        if (setback.kind === 'no-verdict')
          return { turn: { role: 'review', evidence: this.evidence } };
        return {
          turn: {
            role: 'implement',
            after: 'nudge',
            evidence: this.isEmpty ? this.evidence : undefined,
          },
        };
      case 'restart':
      case 'reconnect':
      case 'usage-limit':
      case 'new-session':
        return { turn: { ...sameTurn, after: 'restart' } };
    }
  }

  landed(): 'landed' {
    this.end('landed', 'Landed');
    return 'landed';
  }

  /** The workflow fails, so that Temporal's own tools show that the task did. */
  quarantine(reason: Reason): ApplicationFailure {
    const message = `Quarantined: ${reason}. ${REASONS[reason].meaning}`;
    this.end('quarantined', message);
    // Work that only the environment failed needs no agent again.
    const work = this.work && {
      ...this.work,
      finished: this.work.finished && reason === 'gate-red-env',
    };
    const details: [TaskNews] = [{ ...this.takeNews(), work, reason }];
    return ApplicationFailure.create({
      type: FAILURES.quarantined,
      message,
      details,
      nonRetryable: true,
    });
  }

  private takeNews(): TaskNews {
    const { climbed: rungs, evidence, work, findings, lastTurn: turn } = this;
    this.lastTurn = undefined;
    return { rungs, evidence, work, findings, turn };
  }

  private async ask<Kind extends Request['kind']>(
    request: Request & { kind: Kind },
    doing: string,
  ): Promise<Answers[Kind]> {
    const { parent } = workflowInfo();
    if (!parent)
      throw ApplicationFailure.nonRetryable('A task is started by its run. Start planRun instead.');
    this.show(doing);
    const run = getExternalWorkflowHandle(parent.workflowId, parent.runId);
    if (!this.isQueued)
      await run.signal(taskAsks, { task: this.input.task, request, news: this.takeNews() });
    this.isQueued = false;
    await condition(() => this.answers.length > 0);
    return this.answers.shift() as Answers[Kind];
  }

  private end(state: string, words: string): void {
    this.show(words);
    upsertSearchAttributes([{ key: ATTRIBUTES.state, value: state }]);
  }

  private show(doing: string): void {
    setCurrentDetails([`**${doing}**`, '', ...this.story].join('\n'));
  }
}
