// What kept has to know about one agent CLI.
import type { Usage } from '../protocol/usage.js';
import type { CliName } from './names.js';

export type Confinement = 'sandbox' | 'allow-list' | 'none';

export interface Launch {
  model: string | undefined;
  /** The session to resume. */
  session: string | undefined;
  confinement: Confinement;
  /** For a reviewer. */
  isReadOnly: boolean;
  /** The starts of the commands that it may run, where there is no sandbox. */
  allowed: string[];
  /** The only tools that it may have, by Claude Code's names and rules. */
  tools?: string[];
  /** The starts of commands that it may never run. */
  forbidden: string[];
  /** Folders besides the worktree that a sandbox lets it write to. */
  writable: string[];
  /** kept's own secrets. */
  unreadable: string[];
  /** Where a file named in `Invocation.files` will be. */
  pathOf(name: string): string;
  env: NodeJS.ProcessEnv;
}

/** The prompt goes to stdin. */
export interface Invocation {
  args: string[];
  env?: NodeJS.ProcessEnv;
  files?: Record<string, string>;
}

export interface Trouble {
  message: string;
  /** The HTTP status that the model's service gave. */
  status?: number;
  kind?: 'auth' | 'quota' | 'context';
  resetsAt?: number;
}

/** What an event of a CLI's stream means. */
export type Happening =
  | { kind: 'session'; id: string }
  | { kind: 'said'; text: string; isFragment?: boolean }
  | { kind: 'did'; what: string; id?: string }
  | { kind: 'denied'; what?: string; id?: string }
  | { kind: 'used'; usage: Usage }
  /** One answer's share, which counts only if the CLI dies before its own report. */
  | { kind: 'using'; id: string; usage: Usage }
  | { kind: 'limited'; resetsAt: number | undefined }
  | { kind: 'retrying'; trouble: Trouble }
  | { kind: 'finished'; text?: string }
  | { kind: 'failed'; trouble: Trouble };

export interface Adapter<Event = never> {
  name: CliName;
  /** The npm package that installs it. */
  package: string;
  login: string;
  reportsCost: boolean;
  /** The parts of `used` that count from the session's beginning, not from the last report. */
  runningTotals: (keyof Usage)[];
  /** With one of these set, it bills that key instead of a subscription. */
  keyVariables: string[];
  /** How it can be confined here. `succeeds` tries a command. */
  confinement(
    succeeds: (program: string, ...args: string[]) => Promise<boolean>,
  ): Promise<Confinement>;
  invoke(launch: Launch): Invocation;
  read(event: Event): Happening[];
  /** For a CLI that tells of some trouble only in its log. */
  readText?(line: string): Happening[] | undefined;
  /** For a CLI whose exit code says more than its last event. */
  troubleOfExit?(code: number): Partial<Trouble>;
}

/** What a command prints when a sandbox or kept's git hook stops it. */
export const REFUSAL =
  /Read-only file system|Operation not permitted|<sandbox_violations>|kept does not let an agent/i;

export function tokens(
  input: (number | undefined)[],
  output: (number | undefined)[],
  costUsd?: number,
): Extract<Happening, { kind: 'used' }> {
  const sum = (counts: (number | undefined)[]): number =>
    counts.reduce<number>((total, count) => total + (Number(count) || 0), 0);
  return {
    kind: 'used',
    usage: {
      inputTokens: sum(input),
      outputTokens: sum(output),
      costUsd: typeof costUsd === 'number' ? costUsd : null,
    },
  };
}

/** A tool call in a few words: a command as it is, anything else by its name and subject. */
export function describeTool(
  name: string | undefined,
  input: Record<string, unknown> = {},
): string {
  if (typeof input['command'] === 'string') return `$ ${input['command']}`;
  const subject = [
    'file_path',
    'filePath',
    'pattern',
    'path',
    'dir_path',
    'url',
    'query',
    'description',
  ].map((key) => input[key]);
  return [name, subject.find((value) => typeof value === 'string')].join(' ').trim();
}
