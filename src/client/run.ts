import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import { asUsersError, typeOf } from '../cluster/failures.js';
import { EXTRA_POSITIONS } from '../protocol/extras.js';
import { BadInput } from '../errors.js';
import { FAILURES, MESSAGES } from '../protocol/names.js';
import { hasEnded } from '../protocol/run-state.js';
import type { RetryRequest } from '../protocol/steps.js';
import { planArgument } from '../reports/outcome.js';
import { allSteps, type RunView } from '../reports/run-view.js';
import { handleOf } from '../runs/fate.js';
import { ownerOf, type RunFolder } from '../runs/run-folder.js';
import { landRun, type Landing, type LandOptions } from './land.js';
import { listLogs, type LogEntry } from './logs.js';
import { Observer, type FollowOptions } from './observe.js';
import type { Session } from './session.js';
import { startRun } from './start.js';

/** One run of a plan, open or ended. */
export class Run {
  constructor(
    private readonly session: Session,
    private readonly folder: RunFolder,
  ) {}

  /** The workflow id. */
  get id(): string {
    return ownerOf(this.folder).workflowId;
  }

  /** The path of the Web UI's page that says where each task is. */
  get uiPath(): string {
    const { workflowId, runId } = ownerOf(this.folder);
    return `/workflows/${encodeURIComponent(workflowId)}/${runId}/user-metadata`;
  }

  show(): Promise<RunView> {
    return new Observer(this.session, this.folder).show();
  }

  /** Waits for the run's end, and gives its final state. A failed run is a result, not an exception. */
  follow(options?: FollowOptions): Promise<RunView> {
    return new Observer(this.session, this.folder).follow(options);
  }

  /** The commands that have run, in order: all of them, or one task's. */
  logs(task?: string): LogEntry[] {
    if (task !== undefined && task !== 'baseline') this.taskNamed(task);
    return listLogs(this.folder).filter(
      (entry) => task === undefined || entry.task.toLowerCase() === task.toLowerCase(),
    );
  }

  /** Returns once the run has ended. All work is kept. */
  async cancel(): Promise<RunView> {
    await this.requestCancel();
    return this.follow();
  }

  async requestCancel(): Promise<void> {
    await this.ifOpen((handle) => handle.cancel());
  }

  /** Gates this run's work as it would be on its base branch, and brings it in. A refusal is a result. */
  async land(options: LandOptions = {}): Promise<Landing> {
    return landRun(this.session, this.folder, await this.show(), options);
  }

  /** No more agents start. Those at work finish, and their work lands. */
  pause(): Promise<RunView> {
    return this.signal(MESSAGES.pause);
  }

  resume(): Promise<RunView> {
    return this.signal(MESSAGES.resume);
  }

  /** Runs a quarantined task again, or ends its wait. If this run has ended, it gives the one that resumes the plan. */
  async retry(task: string, note?: string): Promise<Run> {
    const { id, title } = this.taskNamed(task);
    const before = await this.show();
    const { state, reason, detail } =
      allSteps(before).find((view) => view.id === id) ?? before.finalCheck;
    if (state === 'landed' || state === 'done')
      throw new BadInput(`Task ${id} is ${state}, so there is nothing to retry.`);

    // The agent may start the moment that the run accepts, so the note has to be there first.
    const { notes } = this.folder.plan;
    const earlier = notes.read() ?? [];
    const all = new Map(earlier);
    const question = reason === 'needs-answer' && `You asked: ${detail}`;
    if (note)
      notes.write([
        ...all.set(title, [all.get(title), question, note].filter(Boolean).join('\n\n')),
      ]);
    try {
      return (await this.retryIfOpen({ task: id, hasNote: Boolean(note) }))
        ? this
        : await this.startNext();
    } catch (error) {
      if (note) notes.write(earlier);
      throw error;
    }
  }

  private async retryIfOpen(request: RetryRequest): Promise<boolean> {
    // With an id, a call that is repeated after a crash is the same update.
    const options = { args: [request] as [RetryRequest], updateId: randomUUID() };
    try {
      return await this.ifOpen((handle) => handle.executeUpdate(MESSAGES.retry, options));
    } catch (error) {
      return typeOf(error) === FAILURES.ending ? false : asUsersError(error);
    }
  }

  private async startNext(): Promise<Run> {
    await this.follow();
    const { repository, planPath, gates, tasks, flags, order } = this.folder.snapshot;
    const allowsNoGates =
      gates.length === 0 && tasks.every(({ acceptance }) => acceptance.length === 0);
    const file = path.resolve(repository.root, planPath);
    return new Run(
      this.session,
      await startRun(this.session, {
        file,
        within: [repository.root],
        allowsNoGates,
        flags,
        order,
      }),
    );
  }

  private taskNamed(name: string): { id: string; title: string } {
    const tasks = [
      ...this.folder.snapshot.tasks,
      ...EXTRA_POSITIONS.map((position) => this.folder.labelOf(position)),
    ];
    const task = tasks.find(({ id }) => id.toLowerCase() === name.toLowerCase());
    if (!task)
      throw new BadInput(`The run has no task ${name}.\nList its tasks with: kept show ${this.id}`);
    return task;
  }

  private async signal(name: string): Promise<RunView> {
    await this.ifOpen((handle) => handle.signal(name));
    const view = await this.show();
    if (!hasEnded(view.state)) return view;
    const plan = planArgument(view, this.session.resolve('.'));
    throw new BadInput(
      `The run has ended (${view.state}), so there is nothing to ${name}.\nTo carry on with the plan: kept run ${plan}`,
    );
  }

  private async ifOpen(call: (handle: WorkflowHandle) => Promise<unknown>): Promise<boolean> {
    if (this.folder.settled.read()) return false;
    await this.session.findWorker();
    try {
      await this.session.insist(({ client }) => call(handleOf(client, ownerOf(this.folder))));
      return true;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return false;
      throw error;
    }
  }
}
