// Running a turn's agent, and reading how it ended.
import fs from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { present } from '../errors.js';
import { ADAPTERS } from '../agents/adapters.js';
import type { Trouble } from '../agents/adapter.js';
import { nameOfAgent, type Agent } from '../agents/lineup.js';
import { readable } from '../agents/readable.js';
import { classifyTrouble, readSignOff, type SignOff } from '../failures/agent-evidence.js';
import { readResetTime } from '../failures/reset-time.js';
import type { Setback } from '../failures/rungs.js';
import { guardedEnvironment } from '../git/agent-guard.js';
import type { VerdictOf } from '../oversight/points.js';
import { describeEnding, succeeded, type Ending } from '../processes/detached.js';
import { capLog, readTail } from '../processes/log.js';
import type { EvidenceRef } from '../protocol/run-state.js';
import type { TurnRequest } from '../protocol/steps.js';
import type { Usage } from '../protocol/usage.js';
import { makeFolder } from '../storage/files.js';
import { oneLine } from '../text.js';
import type { ActiveRun, Step } from './active-run.js';
import { AGENT_PART, CliSession } from './cli-session.js';
import { keepEvidence, runPart, type Part } from './commands.js';

type AgentSetback = Extract<Setback, { kind: VerdictOf<'agent-failure-class'> }>;

const LAST_WORDS_BYTES = 256 * 1024;

export interface AgentEnd {
  /** Its last message, or the end of a command's output. */
  lastWords: string;
  /** The same for a report. */
  shown: { short: string; log: string };
  signOff?: SignOff;
  usage?: Usage;
  failure?: { setback: Setback; evidence: EvidenceRef };
}

export function runAgent(
  run: ActiveRun,
  step: Step,
  turn: TurnRequest,
  cwd: string,
  prompt: () => Promise<string>,
): Promise<AgentEnd> {
  return step.folder.file<AgentEnd>('agent').once(async () => {
    const { settings, lineup, repository } = run.snapshot;
    const agent = present(lineup.agents[turn.agent], 'the agent');
    const stdinFile = step.folder.prompt;
    makeFolder(step.folder.path);
    if (!fs.existsSync(stdinFile)) writeFileAtomic.sync(stdinFile, await prompt());

    const session = 'use' in agent ? new CliSession(run, step.folder, turn, agent) : undefined;
    const env = run.folder.env.read() ?? {};
    const part: Part = {
      number: AGENT_PART,
      task: turn.task,
      kind: `agent (${turn.role})`,
      command: nameOfAgent(agent),
      cwd,
      stdinFile,
      timeoutMs: settings.timeouts.agent,
      idleMs: settings.timeouts.idle,
      ...session?.process(),
      env: {
        KEPT_ROLE: turn.role,
        ...guardedEnvironment(repository.gitDir, run.folder.guard, env),
      },
    };
    const { ending, log } = await runPart(run, step, part);

    const transcript = await session?.conclude();
    const output = readable(readTail(log, LAST_WORDS_BYTES), session?.cli);
    capLog(log);
    const shown = { short: output.trim().split('\n').slice(-12).join('\n').slice(-2000), log };
    const end = { lastWords: transcript?.lastWords ?? output, shown, usage: transcript?.usage };
    // A CLI has finished when its stream says so, whatever it exits with.
    if (transcript ? transcript.end === 'finished' : succeeded(ending)) {
      // A command's output is its work as well as its words, so only the very end of that counts.
      return { ...end, signOff: readSignOff(end.lastWords, transcript ? Infinity : 5) };
    }

    const told = transcript?.trouble();
    const trouble = told ?? { message: transcript?.noise.join('\n') ?? output };
    // What an agent printed before kept ended it says nothing about why.
    const isMute = !told && ending.kind !== 'exited';
    const setback: AgentSetback = isMute
      ? { kind: 'agent-crashed' }
      : setbackOf(agent, trouble, ending, env['TZ']);
    run.meter.record('agent-failure-class', setback.kind, {
      output: trouble.message,
      status: told?.status,
      isCli: session !== undefined,
    });
    const hasLostSession =
      session?.wasResumed === true &&
      transcript?.hasSession === false &&
      setback.kind === 'agent-crashed' &&
      !isMute;
    if (hasLostSession || setback.kind === 'session-unusable') session?.forget();

    const how = told?.message
      ? `failed: ${oneLine(trouble.message).slice(0, 400)}`
      : `${describeEnding(ending, part)}${succeeded(ending) ? ', but had not finished' : ''}.`;
    const remedy =
      setback.kind === 'agent-auth' && session
        ? ` Log in with "${ADAPTERS[session.cli].login}", or check its key and credit.`
        : '';
    const evidence = keepEvidence(run, step, AGENT_PART, {
      summary: `The ${part.kind} ${how}${remedy}`,
      command: part.command,
      ...shown,
    });
    return {
      ...end,
      failure: { setback: hasLostSession ? { kind: 'session-unusable' } : setback, evidence },
    };
  });
}

function setbackOf(
  agent: Agent,
  trouble: Trouble,
  ending: Ending,
  zone: string | undefined,
): AgentSetback {
  const fromExit =
    'use' in agent && ending.kind === 'exited'
      ? ADAPTERS[agent.use].troubleOfExit?.(ending.code)
      : undefined;
  switch (classifyTrouble({ ...trouble, status: trouble.status ?? fromExit?.status })) {
    case 'quota':
      return {
        kind: 'agent-quota',
        resetsAt: trouble.resetsAt ?? readResetTime(trouble.message.slice(-3000), Date.now(), zone),
      };
    case 'auth':
      return { kind: 'agent-auth' };
    case 'context':
      return { kind: 'session-unusable' };
    case 'infra':
      return { kind: 'agent-offline' };
    case 'code':
      return { kind: 'agent-crashed' };
  }
}
