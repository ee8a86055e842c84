// Keeps an agent's own git from pushing, stashing or moving the user's branches.
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../storage/files.js';
import { singleQuoted } from '../text.js';
import type { Git } from './git.js';

const HOOK = `#!/bin/sh
[ "$1" = prepared ] || exit 0
while read -r old new ref; do
  case $ref in
    refs/stash | refs/kept/*) ;;
    refs/heads/*) grep -qxF "$ref" "\${0%/*}/../branches" || continue ;;
    *) continue ;;
  esac
  case $(git rev-parse --absolute-git-dir) in */worktrees/*/modules/*) exit 0 ;; esac
  echo "kept does not let an agent change $ref. Leave your changes in the worktree." >&2
  exit 1
done
`;

/** Writes the guard's files. It covers the branches that exist now. */
export async function writeAgentGuard(repository: Git, folder: string): Promise<void> {
  const hooks = makeFolder(path.join(folder, 'hooks'));
  fs.writeFileSync(path.join(hooks, 'reference-transaction'), HOOK, { mode: 0o700 });
  fs.writeFileSync(
    path.join(folder, 'branches'),
    `${await repository.run(['for-each-ref', '--format=%(refname)', 'refs/heads'])}\n`,
  );
  fs.writeFileSync(
    path.join(hooks, 'pre-push'),
    '#!/bin/sh\necho "kept does not let an agent push." >&2\nexit 1\n',
    { mode: 0o700 },
  );
  // An empty prefix matches every URL, which also stops a push that skips its hook.
  const config = `[core]\nhooksPath = ${JSON.stringify(hooks)}\n[url "kept does not let an agent push to "]\npushInsteadOf = ""\n`;
  fs.writeFileSync(path.join(folder, 'config'), config);
}

/** Applies the guard in this repository's linked worktrees only: the project's tests may use git as they like. */
export function guardedEnvironment(
  gitDir: string,
  folder: string,
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const condition = `includeIf.gitdir:${gitDir.replace(/[\\*?[]/g, '\\$&')}/worktrees/.path`;
  // Not GIT_CONFIG_KEY_0 and its kin: some CLIs hide every variable with KEY in its name from commands.
  const setting = `${singleQuoted(condition)}=${singleQuoted(path.join(folder, 'config'))}`;
  return {
    GIT_CONFIG_PARAMETERS: [env['GIT_CONFIG_PARAMETERS'], setting].filter(Boolean).join(' '),
  };
}
