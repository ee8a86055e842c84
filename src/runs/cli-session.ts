import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { ADAPTERS } from '../agents/adapters.js';
import type { Agent } from '../agents/lineup.js';
import type { CliName } from '../agents/names.js';
import { allowList, FORBIDDEN, READING, toolCaches } from '../agents/permissions.js';
import { START_LINE, Transcript } from '../agents/transcript.js';
import { logOf } from '../processes/detached.js';
import { readTail } from '../processes/log.js';
import type { TurnRequest } from '../protocol/steps.js';
import type { Usage } from '../protocol/usage.js';
import { JsonFile } from '../storage/files.js';
import { shellWord } from '../text.js';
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
      isOver: () => {
        const transcript = new Transcript(this.cli);
        for (const line of readTail(this.log, 256 * 1024).split('\n')) transcript.read(line);
        return transcript.end !== undefined;
      },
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

  private async read(): Promise<Transcript> {
    const transcript = new Transcript(this.cli, this.before?.totals);
    if (!fs.existsSync(this.log)) return transcript;
    for await (const line of readline.createInterface({ input: fs.createReadStream(this.log) }))
      transcript.read(line);
    return transcript;
  }

  private scriptFor(session: string | undefined): string {
    const { snapshot, folder } = this.run;
    const { permissions } = snapshot.settings;
    const env = folder.env.read() ?? {};
    const isReadOnly = this.turn.role === 'review';

    const pathOf = (name: string): string => path.join(this.step.path, name);

    const invocation = ADAPTERS[this.cli].invoke({
      ...{ model: this.agent.model, confinement: this.agent.confinement, isReadOnly, pathOf, env },
      // It comes from a log that the agent's commands can write to, and becomes an argument.
      session: session && /^\w[\w-]*$/.test(session) ? session : undefined,
      allowed: allowedCommands(this.run, this.turn),
      forbidden: FORBIDDEN,
      writable: [
        ...toolCaches(env['HOME']),
        ...permissions.write.map((name) => name.replace(/^~(?=\/)/, env['HOME'] ?? '~')),
      ],
      unreadable: ['.env', 'token', 'config.yaml'].map((name) => folder.home.path(name)),
    });
    for (const [name, text] of Object.entries(invocation.files ?? {}))
      fs.writeFileSync(pathOf(name), text, { flush: true });
    return [
      `printf '\\n%s\\n' ${shellWord(START_LINE)}`,
      ...Object.entries(invocation.env ?? {}).map(([name, value]) =>
        value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`,
      ),
      `exec ${[this.agent.program, ...invocation.args].map(shellWord).join(' ')}`,
    ].join('\n');
  }
}
