import { BadInput } from '../errors.js';
import { Git } from '../git/git.js';
import { isTracked, type Repository } from '../git/repository.js';
import { basicEnvironment, gitEnvironment } from '../processes/environment.js';
import { readHomeEnv } from '../settings/variables.js';
import { digest } from '../storage/digest.js';
import { JsonFile } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { shellWord } from '../text.js';

interface Trust {
  repository: string;
  /** PATH, and who the user is to git. */
  env: NodeJS.ProcessEnv;
  /** The plans that `kept run` has run there. */
  plans: string[];
}

function trustFile(home: Home, repository: Repository): JsonFile<Trust> {
  return new JsonFile(home.path('trust', `${digest(repository.gitDir)}.json`));
}

export function recordTrust(
  home: Home,
  repository: Repository,
  env: NodeJS.ProcessEnv,
  planPath?: string,
): void {
  const file = trustFile(home, repository);
  const plans = new Set([...(file.read()?.plans ?? []), ...(planPath ? [planPath] : [])]);
  file.write({ repository: repository.root, env: gitEnvironment(env), plans: [...plans] });
}

/** The environment for a run that was started from Temporal's own tools, if the user allows that run. */
export async function trustedEnvironment(
  home: Home,
  repository: Repository,
  planPath: string,
): Promise<NodeJS.ProcessEnv> {
  const trust = trustFile(home, repository).read();
  if (!trust) {
    throw new BadInput(
      `${repository.root} is not trusted on this machine.\nTo let workers run its plans: cd ${shellWord(repository.root)} && kept trust`,
    );
  }
  const env = { ...basicEnvironment(process.env), ...trust.env, ...readHomeEnv(home) };
  if (
    !trust.plans.includes(planPath) &&
    !(await isTracked(new Git(repository.root, env), planPath))
  ) {
    throw new BadInput(
      `${planPath} is not tracked by git in ${repository.root}, so it is not trusted.\nCommit it, or start it once with: kept run ${shellWord(planPath)}`,
    );
  }
  return env;
}
