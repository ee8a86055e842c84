import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { BadInput } from '../errors.js';
import { pushRemoteOf } from '../git/branches.js';
import type { Git } from '../git/git.js';
import { worktreeEnvironment } from '../processes/environment.js';
import { renderReport } from '../reports/run-report.js';
import type { RunView } from '../reports/run-view.js';
import { removeFolder } from '../storage/files.js';

/** GitHub takes 65,536 characters in a body, and 256 in a title. */
const MAX_BODY = 65_000;
const MAX_TITLE = 250;

/** Pushes and asks as the user would: with their whole environment, and their hooks. */
export class PullRequest {
  private constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly view: RunView,
    private readonly target: { remote: string; base: string },
  ) {}

  /** Refuses before any gate has run if no pull request could be opened. */
  static async prepare(
    checkout: Git,
    env: NodeJS.ProcessEnv,
    view: RunView,
    base: string,
  ): Promise<PullRequest> {
    if (!which.sync('gh', { path: env['PATH'], nothrow: true }))
      throw new BadInput(
        "--pr needs GitHub's CLI, and there is no gh on PATH.\nInstall it, and log in with: gh auth login",
      );
    const remote = await pushRemoteOf(checkout, base);
    if (!remote)
      throw new BadInput(
        'The repository has no remote to push to.\nAdd one with: git remote add origin URL',
      );
    return new PullRequest(checkout.folder, worktreeEnvironment(env), view, { remote, base });
  }

  /** The base as the remote has it now, if it has it. */
  async fetchBase(): Promise<string | undefined> {
    const { remote, base } = this.target;
    const [commit] = (
      await this.call('git', ['ls-remote', '--', remote, `refs/heads/${base}`])
    ).split('\t');
    if (commit)
      await this.call('git', [
        'fetch',
        '--no-write-fetch-head',
        '--no-recurse-submodules',
        '--',
        remote,
        `refs/heads/${base}`,
      ]);
    return commit || undefined;
  }

  /** Gives the pull request's URL. If the branch has one already, that gets the new report. */
  async open(commit: string): Promise<string> {
    const { branch, title } = this.view;
    const { remote, base } = this.target;
    await this.call('git', ['push', '--', remote, `${commit}:refs/heads/${branch}`]);

    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-pr-'));
    const body = path.join(folder, 'body.md');
    try {
      fs.writeFileSync(body, shorten(renderReport(this.view, { isPublic: true })));
      const args = [
        '--base',
        base,
        '--head',
        branch,
        '--title',
        title.slice(0, MAX_TITLE),
        '--body-file',
        body,
      ];
      return await this.call('gh', ['pr', 'create', ...args]).catch((error: Error) => {
        if (!error.message.includes('already exists')) throw error;
        return this.call('gh', ['pr', 'edit', branch, '--body-file', body]);
      });
    } finally {
      await removeFolder(folder);
    }
  }

  /** The last line that it prints. */
  private async call(program: string, args: string[]): Promise<string> {
    try {
      const running = promisify(execFile)(program, args, {
        cwd: this.cwd,
        env: this.env,
        maxBuffer: 2 ** 28,
      });
      running.child.stdin?.end();
      return (await running).stdout.trim().split('\n').at(-1) ?? '';
    } catch (cause) {
      const { stderr, message } = cause as Error & { stderr?: string };
      throw new Error(`${program} ${args[0]} failed: ${(stderr?.trim() || message).slice(-2000)}`, {
        cause,
      });
    }
  }
}

function shorten(report: string): string {
  if (report.length <= MAX_BODY) return report;
  return `${report.slice(0, report.lastIndexOf('\n', MAX_BODY))}\n\nThe rest of the report does not fit here.\n`;
}
