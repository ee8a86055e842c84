// What a job says to its topic.
import { readable } from '../agents/readable.js';
import type { Alert } from '../jobs/alerts.js';
import { maskCredentials, secretValues } from '../oversight/credentials.js';
import { readTail } from '../processes/log.js';
import { knownSecrets } from '../settings/secrets.js';
import { namesIn, readHomeEnv } from '../settings/variables.js';
import { shellWord } from '../text.js';
import type { Closed, FiringFolder, Job } from './job-folder.js';

const LINES_QUOTED = 15;
const CHARACTERS_QUOTED = 1200;

export function wordAlert(firing: FiringFolder, { reason }: Closed, alert: Alert): string {
  const { name } = firing.job;
  const { failures } = alert;
  if (alert.kind === 'recovered')
    return `The job ${name} has recovered, after ${failures} failure${failures === 1 ? '' : 's'}.`;

  const last = firing.logs().at(-1);
  const output = last ? readable(readTail(last.log, 64 * 1024), last.cli).trimEnd() : '';
  return [
    `The job ${name} has failed${failures > 1 ? ` ${failures} times in a row` : ''}. ${reason}`,
    // Before it is cut, or half a credential would no longer look like one.
    maskCredentials(output, secretsOf(firing))
      .split('\n')
      .slice(-LINES_QUOTED)
      .join('\n')
      .slice(-CHARACTERS_QUOTED),
    `See: kept job logs ${shellWord(name)}\nIf it keeps failing, you will ${alert.isLast ? 'hear no more until it recovers' : 'hear again in a day'}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function wordOverrun({ name, expectedDurationMinutes }: Job): string {
  return `The job ${name} is still running, past its expected ${expectedDurationMinutes} min.\nSee: kept job logs ${shellWord(name)}`;
}

function secretsOf({ job, owner: { home } }: FiringFolder): string[] {
  const fromEnvFile = namesIn(JSON.stringify(job.env)).flatMap(
    (name) => readHomeEnv(home)[name] ?? [],
  );
  return [...knownSecrets(home), ...secretValues(job.env), ...fromEnvFile];
}
