import { execFile } from 'node:child_process';
import prettyMs from 'pretty-ms';

export interface GitCall {
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string;
  /** Ends a command that prints nothing for this long. */
  idleMs?: number;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** What git itself exits with when it cannot go on. */
const FATAL = 128;
const MAX_OUTPUT_MB = 256;

/** Throws only if git cannot be started, or prints too much. */
export function execGit({ args, cwd, env, input, idleMs }: GitCall): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const silence = idleMs ? new AbortController() : undefined;
    const timer = silence && setTimeout(() => silence.abort(), idleMs);
    const options = { cwd, env, maxBuffer: MAX_OUTPUT_MB * 2 ** 20, signal: silence?.signal };
    const git = execFile('git', args, options, (error, stdout, stderr) => {
      clearTimeout(timer);
      // A git that a signal ended has no exit code.
      const code = error ? (error.code ?? FATAL) : 0;
      if (idleMs && silence?.signal.aborted)
        resolve({ code: FATAL, stdout, stderr: `It did not answer for ${prettyMs(idleMs)}.` });
      else if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        reject(new Error(`git printed more than the limit of ${MAX_OUTPUT_MB} MB in ${cwd}.`));
      else if (typeof code === 'string')
        reject(
          new Error(`Cannot run git in ${cwd} (${code}). Is it on PATH, and the folder there?`),
        );
      else resolve({ code, stdout: stdout.replace(/\n$/, ''), stderr: stderr.trim() });
    });
    for (const output of [git.stdout, git.stderr]) output?.on('data', () => timer?.refresh());
    // A git that fails may not read its input.
    git.stdin?.on('error', () => undefined).end(input);
  });
}
