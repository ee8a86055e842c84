import fs from 'node:fs';
import path from 'node:path';
import { Submodules } from '../git/submodules.js';
import { Worktree } from '../git/worktree.js';
import { DEPENDENCY_FILES, inferConventions } from '../settings/conventions.js';
import { digest } from '../storage/digest.js';
import { JsonFile, listFolder } from '../storage/files.js';
import type { ActiveRun, Step } from './active-run.js';
import { runCheck, type Failure } from './commands.js';
import { nameOf } from './run-folder.js';

/** The set-up is the first part of any step that needs it. */
export const SETUP_PART = 0;

interface Condition {
  /** A hash of the files that the last successful set-up read. */
  setUpFor?: string;
  /** What the set-up left that git does not ignore. */
  leftovers: string[];
}

/** One of a run's worktrees, with the copied files and the set-up that make it usable. */
export class Workspace extends Worktree {
  private readonly condition: JsonFile<Condition>;

  constructor(
    private readonly run: ActiveRun,
    number: number,
  ) {
    const folder = path.join(run.folder.worktrees, nameOf(number));
    const { gitEnv, repository } = run.snapshot;
    super(folder, gitEnv, new Submodules(folder, repository.root, gitEnv, run.unreachable));
    this.condition = new JsonFile(`${this.folder}.json`);
  }

  get exists(): boolean {
    return fs.existsSync(this.condition.path) && fs.existsSync(path.join(this.folder, '.git'));
  }

  get leftovers(): string[] {
    return this.condition.read()?.leftovers ?? [];
  }

  get hasBeenSetUp(): boolean {
    return this.condition.read()?.setUpFor !== undefined;
  }

  /** Puts the worktree at `commit`, creating it first if need be. Once the step has started a command, it stays as it is. */
  async enter(step: Step, commit: string): Promise<void> {
    if (step.folder.parts().length > 0) return;
    const isThere = (await this.run.idleMoves.take(this.folder)) === commit;
    if (!this.exists) await this.create(commit);
    else if (!isThere) await this.reset(commit);
    const { settings, repository } = this.run.snapshot;
    for (const name of settings.copy) {
      const source = path.join(repository.root, name);
      if (!fs.existsSync(source)) continue;
      await fs.promises.cp(source, path.join(this.folder, name), {
        recursive: true,
        dereference: true,
        force: false,
      });
    }
  }

  /** The hand-over to the next step has time to spare for the move that it will ask for. */
  anticipate(step: Step, commit: string): void {
    step.afterwards = (): void => this.run.idleMoves.begin(this.folder, commit, this.reset(commit));
  }

  /** Creates the worktree ahead of the first step that will ask for it. */
  prepare(commit: string): void {
    this.run.idleMoves.begin(this.folder, commit, this.create(commit));
  }

  private async create(commit: string): Promise<void> {
    await this.run.inTurn(() => this.add(this.run.git, commit));
    await this.checkOut(commit);
    this.condition.write({ leftovers: [] });
  }

  private reset(commit: string): Promise<void> {
    return this.moveTo(commit, [...this.run.snapshot.settings.copy, ...this.leftovers]);
  }

  /** Runs the set-up, unless it has run here on the same dependency files. Gives `null` if all is well. */
  async setUp(step: Step, task: number | null, commit: string): Promise<Failure | null> {
    const command = this.run.snapshot.setup ?? (await this.usualSetup());
    if (!command) return null;
    const setUpFor = await this.inputsOf(command);
    if (this.condition.read()?.setUpFor === setUpFor) return null;

    // A set-up that stops half-way leaves the worktree fit for neither set of files.
    this.condition.write({ leftovers: this.leftovers });
    const failure = await runCheck(this.run, step, {
      number: SETUP_PART,
      task,
      commit,
      kind: 'set-up',
      command,
      cwd: this.folder,
    });
    await this.checkOut(commit);
    this.condition.write({ leftovers: await this.untracked(), ...(!failure && { setUpFor }) });
    return failure;
  }

  /** A project that had nothing to set up when the run began may have since. */
  private async usualSetup(): Promise<string | null> {
    if (this.run.snapshot.settings.setup !== undefined) return null;
    const read = (name: string): Promise<string> =>
      fs.promises.readFile(path.join(this.folder, name), 'utf8').catch(() => '');
    return (await inferConventions({ names: listFolder(this.folder), read })).setup;
  }

  private async inputsOf(command: string): Promise<string> {
    const scripts = command
      .split(/[\s;&|'"]+/)
      .filter((word) => /^(?:\.\/)?\w[\w/-]*\.\w+$|^(?:\.\/)\w[\w/-]*$/.test(word));
    const pathspecs = [
      ...DEPENDENCY_FILES.map((name) => `:(glob)**/${name}`),
      ...scripts.map((file) => `:(literal)${file}`),
    ];
    return digest(await this.git.run(['ls-files', '--stage', '--', ...pathspecs]));
  }
}
