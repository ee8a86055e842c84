import path from 'node:path';
import { Home } from '../storage/home.js';

export interface KeptOptions {
  /** By default `KEPT_HOME`, or `~/.kept`. */
  home?: string;
  /**
   * Where relative paths start, and a folder of the repository that plans run in.
   * By default paths start at the current folder, and each plan runs in the repository that holds it.
   */
  cwd?: string;
  /** The environment of agents and gates. By default this process's. */
  env?: NodeJS.ProcessEnv;
  /** Hears of slow things that happen once, such as installing Temporal. */
  onNotice?: (message: string) => void;
}

/** The options with their defaults filled in. */
export class Caller {
  readonly home: Home;
  readonly env: NodeJS.ProcessEnv;
  readonly notify: (message: string) => void;

  constructor(private readonly options: KeptOptions) {
    this.home = new Home(options.home);
    this.env = options.env ?? process.env;
    this.notify = options.onNotice ?? ((): void => undefined);
  }

  resolve(file: string): string {
    return path.resolve(this.options.cwd ?? '.', file);
  }

  /** Where to look for the repository that a plan runs in, in turn. */
  foldersFor(file: string): string[] {
    const own = path.dirname(this.resolve(file));
    return [...new Set([this.options.cwd ?? own, own])];
  }
}
