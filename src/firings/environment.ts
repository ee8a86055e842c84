// What a job's processes get: what it declares, and never what happened to be in a shell.
import { BadInput } from '../errors.js';
import { basicEnvironment } from '../processes/environment.js';
import { withoutKeptSecrets } from '../settings/secrets.js';
import { readHomeEnv } from '../settings/variables.js';
import type { Home } from '../storage/home.js';
import type { Job } from './job-folder.js';

/** An agent or a plan also gets `.env`, as a run without a caller does, since that is where its key is. */
export function environmentOf(home: Home, job: Job, isForAgent: boolean): NodeJS.ProcessEnv {
  const basics = basicEnvironment(job.recordedEnv);
  const declared = Object.entries(job.env).map(([key, value]) => [
    key,
    value.replace(/\$(\$\{)|\$\{(\w+)\}/g, (_, literal: string | undefined, name: string) => {
      const found = literal ?? { ...basics, ...readHomeEnv(home) }[name];
      if (found !== undefined) return found;
      throw new BadInput(
        `${job.file}: env.${key}: \${${name}} is not set.\nSet it in ${home.path('.env')}`,
      );
    }),
  ]);
  return {
    ...(isForAgent
      ? withoutKeptSecrets(home, { ...job.recordedEnv, ...readHomeEnv(home) })
      : basics),
    KEPT_HOME: home.root,
    KEPT_JOB: job.name,
    ...(Object.fromEntries(declared) as NodeJS.ProcessEnv),
  };
}
