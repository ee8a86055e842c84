// What a firing does: its gate, and then a command, a prompt or a plan.
import fs from 'node:fs';
import path from 'node:path';
import PQueue from 'p-queue';
import { chooseAgents, type Agent } from '../agents/lineup.js';
import { askOnce } from '../agents/one-shot.js';
import { allowList } from '../agents/permissions.js';
import { BadInput, present } from '../errors.js';
import { readSignOff } from '../failures/agent-evidence.js';
import { readStanding } from '../git/edition.js';
import { Git } from '../git/git.js';
import { PlanRefs } from '../git/plan-refs.js';
import { findRepository, requireRepository } from '../git/repository.js';
import { PRIORITIES } from '../jobs/job-file.js';
import {
  describeEnding,
  logOf,
  runDetached,
  succeeded,
  type Command,
} from '../processes/detached.js';
import { capLog } from '../processes/log.js';
import type { FiringEnd, PlanStart } from '../protocol/job.js';
import { PlanFolder } from '../runs/plan-folder.js';
import { RunFolder } from '../runs/run-folder.js';
import { takeSnapshot, type Snapshot } from '../runs/snapshot.js';
import { PROJECT_FILE, readProjectSettings, type ProjectSettings } from '../settings/project.js';
import { digest } from '../storage/digest.js';
import type { Home } from '../storage/home.js';
import { environmentOf } from './environment.js';
import type { FiringFolder, Job } from './job-folder.js';
import { whyNotStill } from './windows.js';

const GATE_TIMEOUT_MS = 5 * 60_000;
const LOW_PRIORITY_NICENESS = 10;
/** Prompts share a login and its limits, so they take turns. */
const agentTurns = new PQueue({ concurrency: 2 });

function commandFor(
  firing: FiringFolder,
  part: 'gate' | 'work',
  isForAgent = false,
): Omit<Command, 'script'> {
  const { job, mark } = firing;
  if (!fs.existsSync(job.cwd)) throw new BadInput(`Its folder, ${job.cwd}, does not exist.`);
  return {
    folder: firing.part(part),
    cwd: job.cwd,
    env: environmentOf(firing.owner.home, job, isForAgent),
    mark: { ...mark, value: `${mark.value}${part}/` },
    timeoutMs: part === 'gate' ? Math.min(job.timeout, GATE_TIMEOUT_MS) : job.timeout,
    niceness: job.priority === 'low' ? LOW_PRIORITY_NICENESS : undefined,
    // A job that a reboot has cut short may not be safe to start again.
    maxStarts: 1,
  };
}

async function runScript(
  firing: FiringFolder,
  part: 'gate' | 'work',
  script: string,
  abort: AbortSignal,
): Promise<{ code: number | undefined; words: string }> {
  const { shell, stdin } = firing.job;
  const stdinFile =
    part === 'work' && stdin !== undefined ? path.join(firing.path, 'stdin') : undefined;
  if (stdinFile && !fs.existsSync(stdinFile)) fs.writeFileSync(stdinFile, stdin ?? '');
  const command = {
    ...commandFor(firing, part),
    shell,
    stdinFile,
    script: () => (script.includes('\n') && !shell ? `set -e\n${script}` : script),
  };
  const ending = await runDetached(command, abort);
  capLog(logOf(command.folder));
  return {
    code: ending.kind === 'exited' ? ending.code : undefined,
    words: describeEnding(ending, command),
  };
}

/** `null` lets the job run. */
export async function runGate(firing: FiringFolder, abort: AbortSignal): Promise<FiringEnd | null> {
  const { code, words } = await runScript(
    firing,
    'gate',
    present(firing.job.gate, 'a gate'),
    abort,
  );
  if (code === 0) return null;
  // From 126 the shell is speaking, of a command that it could not run or that a signal ended. ssh says no with 255.
  const isAnswer = code !== undefined && (code < 126 || code > 159);
  return isAnswer
    ? { outcome: 'skipped', reason: `Its gate ${words}.` }
    : { outcome: 'failed', reason: `Its gate is broken: it ${words}.` };
}

export async function runWork(firing: FiringFolder, abort: AbortSignal): Promise<FiringEnd> {
  const { run, priority } = firing.job;
  const reason = whyNotStill(firing);
  if (reason) return { outcome: 'skipped', reason };
  if (run === undefined)
    return agentTurns.add(() => runPrompt(firing, abort), {
      priority: -PRIORITIES.indexOf(priority),
    });
  const { code, words } = await runScript(firing, 'work', run, abort);
  return code === 0 ? { outcome: 'succeeded' } : { outcome: 'failed', reason: `It ${words}.` };
}

/** The job's own agent, or else that of the project that it works in. The permissions are that project's. */
export async function agentOf(
  job: Job,
  env: NodeJS.ProcessEnv,
): Promise<{ agent: Agent; settings: ProjectSettings }> {
  const root = (await findRepository(job.cwd, env))?.root ?? job.cwd;
  const project = readProjectSettings(root);
  const settings = {
    ...project,
    agent: job.agent ?? project.agent,
    fallback: undefined,
    review: false,
    budgetUsd: undefined,
  };
  const settingsFile = project.agent && !job.agent ? path.join(root, PROJECT_FILE) : job.file;
  const { agents } = await chooseAgents({
    settings,
    flags: { model: job.model },
    tasks: [],
    env,
    settingsFile,
  });
  const agent = present(agents[0], 'the agent');
  if (job.toolAllowlist && !('use' in agent && agent.use === 'claude'))
    throw new BadInput(
      `${job.file}: toolAllowlist names Claude Code's tools, and kept cannot hold another agent to it.\nSet "agent: claude", or remove it.`,
    );
  return { agent, settings };
}

async function runPrompt(firing: FiringFolder, abort: AbortSignal): Promise<FiringEnd> {
  const { job } = firing;
  const command = commandFor(firing, 'work', true);
  const { agent, settings } = await firing
    .file<Awaited<ReturnType<typeof agentOf>>>('agent')
    .once(() => agentOf(job, command.env));
  if ('use' in agent) firing.file('cli').write(agent.use);
  const { permissions, gates = [], timeouts } = settings;
  const limited = { ...command, idleMs: timeouts.idle };
  const leave = {
    home: firing.owner.home,
    permissions,
    allowed: allowList(gates, permissions.allow),
    tools: job.toolAllowlist,
  };

  const { ending, transcript, lastWords } = await askOnce(
    agent,
    job.prompt ?? '',
    limited,
    leave,
    abort,
  );
  const { usage, denied } = transcript ?? {};
  const failed = (reason: string): FiringEnd => ({ outcome: 'failed', reason, usage });
  if (transcript ? transcript.end !== 'finished' : !succeeded(ending))
    return failed(
      transcript?.trouble()
        ? 'Its agent failed.'
        : `Its agent ${describeEnding(ending, limited)}, and had not finished.`,
    );
  if (readSignOff(lastWords, 5)?.kind === 'blocked') return failed('Its agent is blocked.');
  return {
    outcome: 'succeeded',
    reason: denied?.size ? `Its agent was denied ${denied.size} of its calls.` : undefined,
    usage,
  };
}

export async function snapshotOf(home: Home, job: Job, env: NodeJS.ProcessEnv): Promise<Snapshot> {
  const file = present(job.plan, 'a plan');
  const repository =
    (await findRepository(path.dirname(file), env)) ?? (await requireRepository(job.cwd, env));
  return takeSnapshot({
    home,
    file,
    shownAs: file,
    repository,
    env,
    allowsNoGates: false,
    flags: {},
  });
}

export async function preparePlan(
  firing: FiringFolder,
  host: string,
): Promise<PlanStart | FiringEnd> {
  const {
    job,
    owner: { home },
    runId,
  } = firing;
  const env = environmentOf(home, job, true);
  const snapshot = await snapshotOf(home, job, env);
  const reason =
    whyNotStill(firing) ??
    ((await isCarriedOut(home, snapshot))
      ? 'Every task of its plan has landed already.'
      : undefined);
  if (reason) return { outcome: 'skipped', reason };

  const folder = new RunFolder(home, digest(runId));
  folder.fill(snapshot, env);
  return {
    workflowId: folder.plan.id,
    request: { plan: present(job.plan, 'a plan'), host, snapshot: folder.key },
  };
}

async function isCarriedOut(home: Home, snapshot: Snapshot): Promise<boolean> {
  const { repository, planPath, gitEnv, tasks } = snapshot;
  const latest = new PlanFolder(home, repository, planPath).latest.read();
  if (!latest || new RunFolder(home, latest.run).ended.read()?.state.status !== 'succeeded')
    return false;
  const git = new Git(repository.gitDir, gitEnv);
  const commits = (await (await PlanRefs.find(git, planPath))?.landed()) ?? [];
  const { landed } = await readStanding(git, snapshot, commits);
  return tasks.every(({ done }, position) => done || landed.has(position));
}
