// What others hear of a run: its topic, and the commitment that is tied to it.
import { WorkflowNotFoundError, WorkflowUpdateFailedError, type Client } from '@temporalio/client';
import { BadInput, present } from '../errors.js';
import { COMMITMENT_MESSAGES, type RunStanding } from '../protocol/commitment.js';
import { extraIndex } from '../protocol/extras.js';
import { applyProgress } from '../protocol/run-state.js';
import type { Notice } from '../protocol/steps.js';
import { wordStanding, wordTaskNotice } from '../reports/notices.js';
import { JsonFile } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import type { Outbox } from '../topics/outbox.js';
import { handleOf, queryProgress } from './fate.js';
import { RunFolder, type Ended } from './run-folder.js';
import { RunViewer, viewOfEnded } from './view.js';

export class Announcer {
  constructor(
    private readonly home: Home,
    private readonly client: Client,
    private readonly outbox: Outbox,
  ) {}

  async ofTask({ run, task, record, number, isLast }: Notice): Promise<void> {
    const folder = new RunFolder(this.home, run);
    const { state } = present(folder.opened.read(), folder.opened.path).opening;
    if (task < 0) state.extras[extraIndex(task)] = record;
    else state.tasks[task] = record;
    const viewer = new RunViewer(folder);
    const text = wordTaskNotice(viewer.view(state), viewer.taskView(record, task));
    await this.post(
      folder,
      `notice ${number}`,
      isLast ? `${text}\n\nThis run says no more until it ends.` : text,
    );
  }

  /** Safe to repeat. */
  async ofEnd(folder: RunFolder, ended: Ended): Promise<void> {
    await this.post(folder, 'end', wordStanding(viewOfEnded(folder, ended)));
    const commitment = ended.state.status === 'succeeded' && folder.plan.checkIn.read();
    if (!commitment) return;
    try {
      await this.client.workflow.getHandle(commitment).executeUpdate(COMMITMENT_MESSAGES.deliver);
    } catch (error) {
      // The user has closed it.
      if (!(error instanceof WorkflowNotFoundError || error instanceof WorkflowUpdateFailedError))
        throw error;
    }
  }

  /** Of the newest run of the plan with this folder. */
  async standing(plan: string): Promise<RunStanding> {
    if (!/^[\w-]+$/.test(plan)) throw new BadInput('This is not the id of a plan.');
    const key = new JsonFile<{ run: string }>(this.home.path('plans', plan, 'latest.json')).read()
      ?.run;
    const folder = key === undefined ? undefined : new RunFolder(this.home, key);
    const owner = folder?.owner.read();
    if (!folder || !owner)
      return { hasSucceeded: false, words: 'The record of its run has been removed.' };

    const ended = folder.ended.read();
    if (ended)
      return {
        hasSucceeded: ended.state.status === 'succeeded',
        words: wordStanding(viewOfEnded(folder, ended)),
      };
    const progress = present(
      await queryProgress(this.client, handleOf(this.client, owner), 0, 10_000),
      'its progress',
    );
    return {
      hasSucceeded: false,
      words: wordStanding(new RunViewer(folder).view(applyProgress(undefined, progress))),
    };
  }

  private async post({ key, snapshot }: RunFolder, event: string, text: string): Promise<void> {
    const { topic } = snapshot.settings;
    if (topic) await this.outbox.post(`run ${key} ${event}`, { topic, kind: 'run', text });
  }
}
