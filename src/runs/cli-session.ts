import path from 'node:path';
import { hasSaidAll, launchScript, readTranscript } from '../agents/launch.js';
import type { Agent } from '../agents/lineup.js';
import type { CliName } from '../agents/names.js';
import { allowList, READING } from '../agents/permissions.js';
import { START_LINE, type Transcript } from '../agents/transcript.js';
import { logOf } from '../processes/detached.js';
import { readTail } from '../processes/log.js';
import type { TurnRequest } from '../protocol/steps.js';
import type { Usage } from '../protocol/usage.js';
import { JsonFile } from '../storage/files.js';
import type { ActiveRun } from './active-run.js';
import type { Part } from './commands.js';
import type { StepFolder } from './step-folder.js';
import { Workspace } from './workspace.js';

export const AGENT_PART = 1;

interface Stored {
  id: string;
  /** Some CLIs find a session only from the folder that it began in. */
  worktree: number;
  totals?: Usage;
}

/** What a turn has cost, and what it was not allowed to do. */
export interface Tally {
  task: number;
  usage?: Usage;
  denied: string[];
}

/** The starts of the commands that a turn may run where it has no sandbox. */
export function allowedCommands(run: ActiveRun, { role, task }: TurnRequest): string[] {
  const { gates, setup, settings } = run.snapshot;
  if (role === 'review') return READING;
  return allowList(
    [...gates, ...(run.task(task)?.acceptance ?? []), setup ?? ''],
    settings.permissions.allow,
  );
}

/** A task's conversation with one agent CLI, during one turn. */
export class CliSession {
  readonly cli: CliName;
  private readonly file: JsonFile<Stored>;
  private readonly before: Stored | undefined;
  private readonly log: string;

  constructor(
    private readonly run: ActiveRun,
    private readonly step: StepFolder,
    private readonly turn: TurnRequest,
    private readonly agent: Extract<Agent, { use: CliName }>,
  ) {
    this.cli = agent.use;
    this.log = logOf(step.partFolder(AGENT_PART));
    this.file = new JsonFile(
      path.join(
        run.folder.path,
        'sessions',
        `${Math.trunc(turn.task)}.${Math.trunc(turn.agent)}.json`,
      ),
    );
    // The step notes what it began with, since the task's own file moves on when the turn ends.
    const began = step.file<{ turn: TurnRequest; session?: Stored }>('cli');
    const stored = this.file.read();
    const canResume = stored?.worktree === turn.worktree && !turn.isFresh;
    if (!began.read()) began.write({ turn, session: canResume ? stored : undefined });
    this.before = began.read()?.session;
  }

  /** The session of a step, if a CLI has been started in it. */
  static of(run: ActiveRun, step: StepFolder): CliSession | undefined {
    const turn = step.file<{ turn: TurnRequest }>('cli').read()?.turn;
    const agent = turn && run.snapshot.lineup.agents[turn.agent];
    return turn && agent && 'use' in agent ? new CliSession(run, step, turn, agent) : undefined;
  }

  get wasResumed(): boolean {
    return this.before !== undefined || readTail(this.log, 8192).split(START_LINE).length > 2;
  }

  process(): Pick<Part, 'cli' | 'script' | 'beforeRestart' | 'isOver'> {
    return {
      cli: this.cli,
      // After a reboot the log says which session to go on with.
      script: async () => {
        const { session, hasBegun } = await this.read();
        return this.scriptFor(hasBegun ? session : this.before?.id);
      },
      beforeRestart: () => new Workspace(this.run, this.turn.worktree).removePlaceholders(),
      isOver: () => hasSaidAll(this.cli, this.log),
    };
  }

  /** Reads the turn's whole log, and stores its cost and its session. */
  async conclude(): Promise<Transcript> {
    const transcript = await this.read();
    const { task, worktree } = this.turn;
    this.step
      .file<Tally>('tally')
      .write({ task, usage: transcript.usage, denied: [...transcript.denied] });
    if (transcript.session && (transcript.hasBegun || this.before))
      this.file.write({ id: transcript.session, worktree, totals: transcript.totals });
    return transcript;
  }

  forget(): void {
    this.file.remove();
  }

  private read(): Promise<Transcript> {
    return readTranscript(this.cli, this.log, this.before?.totals);
  }

  private scriptFor(session: string | undefined): string {
    const { snapshot, folder } = this.run;
    const leave = {
      home: folder.home,
      permissions: snapshot.settings.permissions,
      allowed: allowedCommands(this.run, this.turn),
      isReadOnly: this.turn.role === 'review',
    };
    return launchScript(this.agent, leave, {
      folder: this.step.path,
      env: folder.env.read() ?? {},
      session,
    });
  }
}
