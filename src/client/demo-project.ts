import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Git } from '../git/git.js';
import { basicEnvironment } from '../processes/environment.js';
import { packageFile } from '../storage/package.js';

/** Copies the sample project into a new repository in a temporary folder. */
export async function createDemoProject(): Promise<{
  repository: string;
  home: string;
  env: NodeJS.ProcessEnv;
}> {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'kept-demo-')));
  await fs.promises.cp(packageFile('demo'), folder, { recursive: true });
  const repository = path.join(folder, 'shop');
  const env = {
    ...basicEnvironment(process.env),
    PATH: `${path.dirname(process.execPath)}${path.delimiter}${process.env['PATH']}`,
    DEMO: folder,
    // The user's git settings play no part, and they need not have any.
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_AUTHOR_NAME: 'kept demo',
    GIT_AUTHOR_EMAIL: 'demo@example.com',
    GIT_COMMITTER_NAME: 'kept demo',
    GIT_COMMITTER_EMAIL: 'demo@example.com',
  };

  const git = new Git(repository, env);
  await git.run(['init', '--quiet', '--initial-branch=main']);
  await git.run(['add', '--all']);
  await git.run(['commit', '--quiet', '--message=Start the shop']);
  return { repository, home: path.join(folder, 'home'), env };
}
