// From a job's file to the job that is stored.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describeAgents } from '../agents/lineup.js';
import { BadInput, messageOf } from '../errors.js';
import { readJobFile, withSuspects } from '../jobs/job-file.js';
import { shellFor } from '../processes/detached.js';
import { gitEnvironment } from '../processes/environment.js';
import { INBOX } from '../settings/topics.js';
import { readUserSettings } from '../settings/user.js';
import { digest } from '../storage/digest.js';
import type { Home } from '../storage/home.js';
import { OpenTopic } from '../topics/open-topic.js';
import { environmentOf } from './environment.js';
import { JobFolder, type Job } from './job-folder.js';
import { agentOf, snapshotOf } from './work.js';

const HOUR_MS = 3_600_000;
const NAME = /^(?!kept-(?:sweep|digest|scan)$)[\p{L}\p{N}][\p{L}\p{N}\p{M} _.+-]{0,99}$/u;

/** Checks all that can be known before a firing, and changes nothing. */
export async function defineJob(
  home: Home,
  file: string,
  source: string,
  env: NodeJS.ProcessEnv,
): Promise<{ job: Job; warnings: string[] }> {
  const name = path
    .basename(file)
    .replace(/\.(?:md|markdown)$/i, '')
    .normalize();
  if (!NAME.test(name))
    throw new BadInput(
      `${file}: "${name}" cannot be a job's name.\nRename the file, with up to 100 letters, digits, spaces, dots and dashes.`,
    );
  const { job: written, warnings } = readJobFile(source, file);
  const settings = readUserSettings(home);
  const resolve = (from: string, to: string): string =>
    path.resolve(from, to.replace(/^~(?=\/|$)/, env['HOME'] ?? os.homedir()));
  const cwd = resolve(path.dirname(file), written.cwd ?? '.');
  const usualTimeout = written.prompt ? HOUR_MS : written.plan ? 7 * 24 * HOUR_MS : 24 * HOUR_MS;

  const before = new JobFolder(home, name).job.read();
  const job: Job = {
    ...written,
    name,
    description: written.description ?? written.name,
    timezone: written.timezone ?? settings.timezone,
    topic: written.topic ?? INBOX,
    cwd,
    plan: written.plan && resolve(cwd, written.plan),
    timeout:
      written.timeout ??
      Math.max(usualTimeout, 2 * (written.expectedDurationMinutes ?? 0) * 60_000),
    file,
    fingerprint: digest(source),
    recordedEnv: gitEnvironment(env),
    // A pause outlasts an edit, unless the edit switches the job on.
    enabled: written.enabled && (before?.enabled !== false || !before.isEnabledInFile),
    isEnabledInFile: written.enabled,
    imported: before?.imported,
    scheduleId: before?.scheduleId ?? `job-${name}@${settings.host}`,
    changedAt: Date.now(),
  };
  if (!fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new BadInput(`${file}: cwd: There is no folder ${cwd}.\nCreate it, or fix the path.`);
  try {
    new OpenTopic(home, settings.topics, job.topic);
  } catch (cause) {
    throw new BadInput(`${file}: topic: ${messageOf(cause)}`, { cause });
  }

  if (before && before.file !== file)
    warnings.push(`It replaces the job of that name from ${before.file}.`);
  if (before?.enabled && !job.enabled)
    warnings.push('Its file says "enabled: false", so it is paused now.');
  // The shell exits with 2 for a syntax error, which would read as a gate that says no, for ever.
  if (job.gate && !job.shell) {
    const { status, stderr } = spawnSync(shellFor(env), ['-n', '-c', job.gate], {
      encoding: 'utf8',
      env: job.recordedEnv,
    });
    if (status !== 0) throw new BadInput(`${file}: gate: ${stderr.trim()}\nFix the command.`);
  }

  const ownEnv = environmentOf(home, job, job.run === undefined);
  if (job.plan) warnings.push(...(await snapshotOf(home, job, ownEnv)).warnings);
  if (job.prompt) {
    const about = await agentWarnings(job, ownEnv).catch((error: unknown) => {
      throw withSuspects(error, warnings);
    });
    warnings.push(...about);
  }
  return { job, warnings };
}

/** The agent is chosen at each firing, and may be installed by the time that a job is switched on. */
async function agentWarnings(job: Job, env: NodeJS.ProcessEnv): Promise<string[]> {
  try {
    const { agent } = await agentOf(job, env);
    return describeAgents({ agents: [agent] }, [], env).map(
      (line) => `It works in ${job.cwd}, with ${line.replaceAll('its worktree', 'that folder')}`,
    );
  } catch (error) {
    if (!(error instanceof BadInput) || job.enabled) throw error;
    return [error.message];
  }
}
