// Which agents a run uses, and whether they can start.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { BadInput, messageOf } from '../errors.js';
import type { PlanTask } from '../plan/plan.js';
import { shellFor } from '../processes/detached.js';
import type { ProjectSettings } from '../settings/project.js';
import type { Confinement } from './adapter.js';
import { ADAPTERS } from './adapters.js';
import {
  CLI_NAMES,
  MODEL_NAME,
  parseCliChoice,
  type AgentChoice,
  type CliChoice,
} from './names.js';

export type Agent =
  (CliChoice & { program: string; confinement: Confinement }) | { command: string };

/** The choices that flags make. They outrank `kept.yaml`, and a task's own outrank them. */
export interface AgentFlags {
  agent?: string;
  model?: string;
  fallback?: string;
}

/** Agents are named by their position in `agents`. */
export interface Casting {
  agent: number;
  fallback?: number;
}

export interface Lineup {
  agents: Agent[];
  usual: Casting;
  /** The tasks that choose for themselves, by position. */
  byTask: Record<number, Casting>;
  reviewer?: number;
  /** For each agent, a number that it shares with those that use the same login. */
  logins: number[];
}

interface Circumstances {
  settings: ProjectSettings;
  flags: AgentFlags;
  tasks: PlanTask[];
  env: NodeJS.ProcessEnv;
  settingsFile: string;
}

export async function chooseAgents(circumstances: Circumstances): Promise<Lineup> {
  const { settings, flags, tasks } = circumstances;
  const choices: AgentChoice[] = [];
  const numberOf = (choice: AgentChoice): number => {
    const known = choices.findIndex((other) => JSON.stringify(other) === JSON.stringify(choice));
    return known >= 0 ? known : choices.push(choice) - 1;
  };
  const cast = (agent: AgentChoice, fallback: AgentChoice | undefined): Casting => ({
    agent: numberOf(agent),
    fallback: fallback && numberOf(fallback),
  });

  const agent = withModel(
    fromFlag('--agent', flags.agent) ?? settings.agent ?? installed(circumstances),
    flags.model,
    '--model',
  );
  const fallback = fromFlag('--fallback', flags.fallback) ?? settings.fallback;
  const usual = cast(agent, fallback);
  const byTask: Lineup['byTask'] = {};
  tasks.forEach(({ id, done, casting }, position) => {
    if (!casting || done) return;
    const isSame =
      casting.agent && 'use' in agent && casting.agent.use === agent.use && !casting.agent.model;
    const own = withModel(
      isSame ? agent : (casting.agent ?? agent),
      casting.model,
      `The model of Task ${id}`,
    );
    byTask[position] = cast(own, casting.fallback ?? fallback);
  });
  const reviewer =
    settings.review === false
      ? undefined
      : numberOf(settings.review === true ? agent : settings.review);

  // opencode has a login for each provider.
  const logins = choices.map((choice) =>
    'command' in choice
      ? choice.command
      : choice.use === 'opencode'
        ? `/${choice.model?.split('/')[0]}`
        : choice.use,
  );
  return {
    logins: logins.map((login) => logins.indexOf(login)),
    agents: await Promise.all(choices.map((choice) => check(choice, circumstances))),
    usual,
    byTask,
    reviewer,
  };
}

function fromFlag(flag: string, text: string | undefined): CliChoice | undefined {
  const choice = text === undefined ? undefined : parseCliChoice(text);
  if (text !== undefined && !choice)
    throw new BadInput(
      `${flag}: "${text}" is not an agent.\nGive one of: ${CLI_NAMES.join(', ')}.`,
    );
  return choice;
}

function withModel(choice: AgentChoice, model: string | undefined, source: string): AgentChoice {
  if (model === undefined) return choice;
  if (!MODEL_NAME.test(model))
    throw new BadInput(`${source}: "${model}" is not the name of a model.`);
  if ('command' in choice)
    throw new BadInput(
      `${source} cannot apply to a command.\nPut the model in the command, or use one of: ${CLI_NAMES.join(', ')}.`,
    );
  return { use: choice.use, model };
}

function installed({ env, settingsFile }: Circumstances): CliChoice {
  const use = CLI_NAMES.find((name) => which.sync(name, { path: env['PATH'], nothrow: true }));
  if (use) return { use };
  throw new BadInput(
    `No agent is installed: there is none of ${CLI_NAMES.join(', ')} on PATH.\n` +
      `Install one, or name a command in ${settingsFile}: agent: {command: "my-agent"}`,
  );
}

async function check(
  choice: AgentChoice,
  { settings, env, settingsFile }: Circumstances,
): Promise<Agent> {
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(program, args, { env, cwd: '/', timeout: 60_000 });
  const succeeds = (program: string, ...args: string[]): Promise<boolean> =>
    run(program, ...args).then(
      () => true,
      () => false,
    );

  if (
    settings.budgetUsd !== undefined &&
    ('command' in choice || !ADAPTERS[choice.use].reportsCost)
  ) {
    const name = 'use' in choice ? choice.use : 'a command';
    throw new BadInput(
      `${settingsFile}: budgetUsd cannot be kept, because ${name} reports no cost.\nRemove it, or use claude or opencode.`,
    );
  }
  if ('command' in choice) {
    // A relative path is the worktree's, and the set-up may yet make it.
    const [program] = /^(?:\/[\w./-]+|\w[\w.-]*)(?=\s|$)/.exec(choice.command) ?? [];
    const isFound =
      !program ||
      which.sync(program, { path: env['PATH'], nothrow: true }) ||
      (await succeeds(shellFor(env), '-c', 'command -v "$0"', program));
    if (isFound) return choice;
    if (path.isAbsolute(program) && fs.existsSync(program))
      throw new BadInput(
        `${settingsFile}: The agent cannot start, because ${program} is not executable.\nMend that with: chmod +x ${program}`,
      );
    throw new BadInput(
      `${settingsFile}: The agent cannot start, because "${program}" is not a command here.\nInstall it, or fix its path.`,
    );
  }

  const adapter = ADAPTERS[choice.use];
  const remedy = `Install it with: npm install --global ${adapter.package}`;
  const program = which.sync(choice.use, { path: env['PATH'], nothrow: true });
  if (!program) throw new BadInput(`The agent ${choice.use} is not on PATH.\n${remedy}`);
  const starts = run(program, '--version').catch((cause: unknown) => {
    throw new BadInput(
      `The agent ${choice.use} cannot start. ${messageOf(cause).trim().slice(0, 600)}\n${remedy}`,
      { cause },
    );
  });
  const [confinement] = await Promise.all([
    settings.permissions.access === 'full' ? ('none' as const) : adapter.confinement(succeeds),
    starts,
  ]);
  return { ...choice, program, confinement };
}

export function nameOfAgent(agent: Agent): string {
  return 'command' in agent
    ? agent.command
    : [agent.use, agent.model && `(${agent.model})`].filter(Boolean).join(' ');
}

/** What each agent may do and whom it bills, for the start of a run. */
export function describeAgents(
  { agents }: Pick<Lineup, 'agents'>,
  allowed: string[],
  env: NodeJS.ProcessEnv,
): string[] {
  return agents.map((agent) => {
    if ('command' in agent)
      return `${agent.command}: your own command, which kept does not confine.`;
    const permissions = {
      sandbox:
        "in its sandbox. It can write to its worktree and to tools' caches, and use the network.",
      'allow-list': `no sandbox. It can edit its worktree, read with ls, grep and the like, and run: ${allowed.join(', ') || 'nothing else'}. kept does not confine what those do.`,
      none: 'full access. It can do whatever you can.',
    }[agent.confinement];
    const key = ADAPTERS[agent.use].keyVariables.find((name) => env[name]);
    return `${nameOfAgent(agent)}: ${permissions}${key ? ` ${key} is set, so that key may be billed instead of a subscription.` : ''}`;
  });
}
