// Seeing a run: once, or until it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, present } from '../errors.js';
import { startSweep } from '../firings/built-in.js';
import { applyProgress, hasEnded, type RunState } from '../protocol/run-state.js';
import type { Owner } from '../protocol/steps.js';
import type { RunView } from '../reports/run-view.js';
import { fateOf, handleOf, queryProgress, resultOf, untilClosed } from '../runs/fate.js';
import { publishReport } from '../runs/report-file.js';
import type { RunFolder } from '../runs/run-folder.js';
import { RunViewer } from '../runs/view.js';
import { causeOf } from './failures.js';
import type { Connected, Session } from './session.js';

const QUERY_TIMEOUT_MS = 5000;
const SHOW_TIMEOUT_MS = 30_000;

export interface FollowOptions {
  /** Called with the run's state at every look, until it ends. */
  onProgress?: (run: RunView) => void;
  intervalMs?: number;
}

export function ownerOf(folder: RunFolder): Owner {
  return present(folder.owner.read(), folder.owner.path);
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
    if (this.folder.settled.read()) return this.endedView();
    let link = await this.session.connectHere();
    for (const deadline = Date.now() + SHOW_TIMEOUT_MS; ; await sleep(100)) {
      let problem = 'It does not answer.';
      try {
        const view = await this.look(link);
        if (view) return view;
      } catch (error) {
        if (error instanceof NotClosed) throw error;
        problem = messageOf(error);
        link = await this.session.reconnectHere();
      }
      if (Date.now() > deadline)
        throw new Error(
          `Cannot read the run ${ownerOf(this.folder).workflowId}. ${problem}\nSee: kept status`,
        );
    }
  }

  /** Rides out crashes of the service, starting it again if it has to. */
  async follow({ onProgress, intervalMs = 250 }: FollowOptions = {}): Promise<RunView> {
    if (this.folder.settled.read()) return this.endedView();
    let link = await this.session.connectHere();
    const finished = new AbortController();
    let closing: Promise<void> | undefined;
    let failures = 0;

    try {
      for (;;) {
        let view: RunView | undefined;
        try {
          if (!this.session.isServing()) throw new Error('The service is not running');
          view = await this.look(link, onProgress !== undefined);
          failures = 0;
        } catch (error) {
          if (error instanceof NotClosed) throw error;
          link = await this.session.reconnectHere();
          if (++failures === 20)
            this.session.notify(
              `Still waiting for the run to answer (${messageOf(error)}). See: kept status`,
            );
        }
        if (view && hasEnded(view.state)) return view;
        if (view) onProgress?.(view);

        closing ??= untilClosed(link.client, ownerOf(this.folder), finished.signal).then(
          () => (closing = undefined),
        );
        // The timer must not outlive the run, or the command would wait for it.
        const pause = sleep(intervalMs, undefined, { signal: finished.signal });
        await Promise.race(failures > 0 ? [pause] : [closing, pause]);
      }
    } finally {
      finished.abort();
    }
  }

  /** `undefined` while an open run has nothing to tell. */
  private async look(
    { client, host }: Connected,
    wantsProgress = true,
  ): Promise<RunView | undefined> {
    const owner = ownerOf(this.folder);
    const fate = await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, () =>
      fateOf(client, owner),
    );
    if (fate.kind === 'open') {
      // Once the run has written its ending it is about to close, and a query would replay its history.
      if (!wantsProgress || this.folder.ended.read()) return undefined;
      const progress = await queryProgress(
        client,
        handleOf(client, owner),
        this.revision,
        QUERY_TIMEOUT_MS,
      );
      if (progress?.run.run !== this.folder.key || hasEnded(progress.run.status)) return undefined;
      this.state = applyProgress(this.state, progress);
      this.revision = progress.revision;
      return this.viewer.view(this.state);
    }

    const isClosed = (): boolean =>
      this.folder.settled.read() ??
      (fate.kind === 'ended' && this.folder.ended.read()?.state.status === fate.state);
    if (!isClosed()) {
      const sweep = await startSweep(client, host);
      await client.withDeadline(Date.now() + SHOW_TIMEOUT_MS, () => sweep.result());
    }
    if (isClosed()) return this.endedView();
    const reason = await resultOf(client, owner.workflowId, owner.runId).then(() => '', causeOf);
    throw new NotClosed(
      `The run ${owner.workflowId} has ended, but its report could not be written. ${reason}\n` +
        `Its work is in git and in ${this.folder.path}. Remove the cause, then run: kept show ${owner.workflowId}`,
    );
  }

  /** Also puts back a report that has been deleted or overwritten. */
  private endedView(): RunView {
    const ended = publishReport(
      this.folder,
      present(this.folder.ended.read(), this.folder.ended.path),
    );
    return new RunViewer(this.folder).view(ended.state, ended);
  }
}

class NotClosed extends Error {}
