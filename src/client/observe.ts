// Seeing a run: once, or until it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../cluster/endpoint.js';
import { BadInput, messageOf, NotFound, present } from '../errors.js';
import { applyProgress, hasEnded, type RunState } from '../protocol/run-state.js';
import type { RunView } from '../reports/run-view.js';
import { publishReport } from '../runs/report-file.js';
import { ownerOf, type Ended, type RunFolder } from '../runs/run-folder.js';
import { RunViewer, viewOfEnded } from '../runs/view.js';
import { askDesk } from './ask-desk.js';
import type { Session } from './session.js';

const SHOW_TIMEOUT_MS = 30_000;

export interface FollowOptions {
  /** Called with the run's state at every look, until it ends. */
  onProgress?: (run: RunView) => void;
  intervalMs?: number;
}

export class Observer {
  private readonly viewer: RunViewer;
  private state: RunState | undefined;
  private revision = 0;

  constructor(
    private readonly session: Session,
    private readonly folder: RunFolder,
  ) {
    this.viewer = new RunViewer(folder);
  }

  async show(): Promise<RunView> {
    if (this.folder.settled.read()) return this.restoredView();
    let worker = await this.session.findWorker();
    for (const deadline = Date.now() + SHOW_TIMEOUT_MS; ; await sleep(100)) {
      let problem = 'It does not answer.';
      try {
        const view = await this.look(worker, 0, true);
        if (view) return hasEnded(view.state) ? this.restoredView() : view;
      } catch (error) {
        this.throwIfFinal(error);
        problem = messageOf(error);
        worker = await this.session.findWorkerAgain();
      }
      if (Date.now() > deadline)
        throw new Error(
          `Cannot read the run ${ownerOf(this.folder).workflowId}. ${problem}\nSee: kept status`,
        );
    }
  }

  /** Rides out crashes of the service, starting it again if it has to. */
  async follow({ onProgress, intervalMs = 250 }: FollowOptions = {}): Promise<RunView> {
    if (this.folder.settled.read()) return this.restoredView();
    let worker = await this.session.findWorker();
    for (let waitMs = 0, failures = 0; ; waitMs = intervalMs) {
      let view: RunView | undefined;
      try {
        if (!this.session.isServing()) throw new Error('The service is not running');
        view = await this.look(worker, waitMs, onProgress !== undefined);
        failures = 0;
      } catch (error) {
        this.throwIfFinal(error);
        await sleep(250);
        worker = await this.session.findWorkerAgain();
        if (++failures === 20)
          this.session.notify(
            `Still waiting for the run to answer (${messageOf(error)}). See: kept status`,
          );
      }
      if (view && hasEnded(view.state)) return view;
      if (view) onProgress?.(view);
    }
  }

  /** `undefined` while an open run has nothing to tell. */
  private async look(
    worker: Endpoint,
    waitMs: number,
    wantsProgress: boolean,
  ): Promise<RunView | undefined> {
    const sight = await askDesk(
      this.session.home,
      worker,
      'look',
      { run: this.folder.key, waitMs, after: wantsProgress ? this.revision : undefined },
      AbortSignal.timeout(Math.ceil(waitMs) + SHOW_TIMEOUT_MS),
    );
    if (sight.kind === 'ended') return viewOfEnded(this.folder, this.ended);
    if (sight.kind === 'not-closed') {
      const { workflowId } = ownerOf(this.folder);
      throw new NotClosed(
        `The run ${workflowId} has ended, but its report could not be written. ${sight.reason}\n` +
          `Its work is in git and in ${this.folder.path}. Remove the cause, then run: kept show ${workflowId}`,
      );
    }
    if (!sight.progress) return undefined;
    this.state = applyProgress(this.state, sight.progress);
    this.revision = sight.progress.revision;
    return this.viewer.view(this.state);
  }

  private throwIfFinal(error: unknown): void {
    if (error instanceof NotClosed || error instanceof BadInput) throw error;
    if (!this.folder.exists()) throw new NotFound(`The run's folder is gone: ${this.folder.path}`);
  }

  private get ended(): Ended {
    return present(this.folder.ended.read(), this.folder.ended.path);
  }

  /** Also puts back a report that has been deleted or overwritten. */
  private restoredView(): RunView {
    return viewOfEnded(this.folder, publishReport(this.folder, this.ended));
  }
}

class NotClosed extends Error {}
