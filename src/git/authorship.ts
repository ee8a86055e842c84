// Who commits, and whether they sign. It is read in the user's checkout, where all of their settings apply.
import { BadInput, messageOf } from '../errors.js';
import type { Git } from './git.js';

export interface Authorship {
  /** git's variables for the author and the committer. */
  env: NodeJS.ProcessEnv;
  signs: boolean;
}

/** Refuses a checkout in which kept could not commit as the user does. */
export async function readAuthorship(git: Git): Promise<Authorship> {
  const identify = async (role: string): Promise<NodeJS.ProcessEnv> => {
    const { stdout } = await git.attempt(['var', `GIT_${role}_IDENT`]);
    const [, name, email] = /^(.*) <(.*)> \d+ \S+$/.exec(stdout) ?? [];
    if (name === undefined) {
      throw new BadInput(
        `git has no identity to commit with in ${git.folder}.\n` +
          'Set one with: git config --global user.name "Your Name" && git config --global user.email you@example.com',
      );
    }
    return { [`GIT_${role}_NAME`]: name, [`GIT_${role}_EMAIL`]: email };
  };
  const [author, committer, signing] = await Promise.all([
    identify('AUTHOR'),
    identify('COMMITTER'),
    git.ask(['config', '--type=bool', 'commit.gpgSign']),
  ]);
  const signs = signing.stdout === 'true';
  if (signs) await trySigning(git);
  return { env: { ...author, ...committer }, signs };
}

async function trySigning(git: Git): Promise<void> {
  try {
    await git.commit('HEAD^{tree}', [], 'Try signing\n', true);
  } catch (cause) {
    throw new BadInput(
      `commit.gpgSign is on, but git cannot sign a commit unattended. ${messageOf(cause)}\n` +
        'Unlock your key in gpg-agent or ssh-agent, or turn signing off here with: git config commit.gpgSign false',
      { cause },
    );
  }
}
