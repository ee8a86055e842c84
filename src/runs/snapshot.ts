import fs from 'node:fs';
import path from 'node:path';
import { chooseAgents, describeAgents, type AgentFlags, type Lineup } from '../agents/lineup.js';
import { allowList, READING } from '../agents/permissions.js';
import { readOverrides, type Overrides } from '../agents/prompt.js';
import { BadInput, messageOf, present } from '../errors.js';
import { readAuthorship } from '../git/authorship.js';
import { currentBranch } from '../git/branches.js';
import { Git } from '../git/git.js';
import {
  findRepository,
  requireHead,
  uncommittedFiles,
  type Repository,
} from '../git/repository.js';
import { covering } from '../plan/overlap.js';
import type { PlanTask, Strictness } from '../plan/plan.js';
import { gitEnvironment } from '../processes/environment.js';
import { PROJECT_FILE, type ProjectSettings } from '../settings/project.js';
import { readUserSettings } from '../settings/user.js';
import { digest } from '../storage/digest.js';
import type { Home } from '../storage/home.js';
import { buildName } from '../storage/package.js';
import { some } from '../text.js';
import { OpenTopic } from '../topics/open-topic.js';
import { planPathIn } from './plan-folder.js';
import { readProject } from './project.js';

export interface SnapshotTask extends Omit<PlanTask, 'substance'> {
  fingerprint: string;
}

/** Everything that a run reads from the checkout, as it was when the run began. */
export interface Snapshot {
  build: string;
  repository: Repository;
  planPath: string;
  title: string;
  context: string;
  tasks: SnapshotTask[];
  settings: ProjectSettings;
  flags: AgentFlags;
  lineup: Lineup;
  /** What each agent may do, in words. */
  permissions: string[];
  prompts: Overrides;
  order: Strictness | undefined;
  gates: string[];
  /** The plan's own Validation Commands. */
  planGates: string[];
  setup: string | null;
  /** The commit that the checkout was on. */
  base: string;
  /** Its branch, unless that is a plan's own. */
  baseBranch: string | undefined;
  signs: boolean;
  /** Holds no secrets, and so can outlast the run's own environment. */
  gitEnv: NodeJS.ProcessEnv;
  warnings: string[];
}

export interface SnapshotRequest {
  home: Home;
  file: string;
  shownAs: string;
  repository: Repository;
  env: NodeJS.ProcessEnv;
  allowsNoGates: boolean;
  flags: AgentFlags;
  order?: Strictness;
}

/** Reads and checks all of a run's input. It changes nothing. */
export async function takeSnapshot({
  home,
  file,
  shownAs,
  repository,
  env,
  allowsNoGates,
  flags,
  order,
}: SnapshotRequest): Promise<Snapshot> {
  const git = new Git(repository.root, env);
  const head = requireHead(git);
  // git works while the plan is parsed.
  const [base, uncommitted, branch, authorship, { plan, gates, setup, ...project }] =
    await Promise.all([
      head,
      uncommittedFiles(git),
      currentBranch(git),
      // Without a commit signing fails too, but is not the cause.
      readAuthorship(git).finally(() => head),
      readProject({ file, shownAs, repository, env, order }),
    ]);
  const settingsFile = path.join(repository.root, PROJECT_FILE);
  const planPath = planPathIn(repository, file);

  if (planPath !== planPath.trim() || /[\r\n]/.test(planPath)) {
    throw new BadInput(
      `${JSON.stringify(planPath)}: A commit cannot name a plan with this path.\nRename the file.`,
    );
  }
  if (
    !allowsNoGates &&
    gates.length === 0 &&
    plan.tasks.every((task) => task.acceptance.length === 0)
  ) {
    throw new BadInput(
      `${shownAs}: There is no gate, so nothing would check the agents' work.\n` +
        `Add "gates: [your test command]" to ${settingsFile}, or give the tasks an Acceptance, or pass --no-gates.`,
    );
  }
  const settings = present(project.settings, "the repository's settings");
  try {
    if (settings.topic) new OpenTopic(home, readUserSettings(home).topics, settings.topic);
  } catch (cause) {
    throw new BadInput(`${settingsFile}: topic: ${messageOf(cause)}`, { cause });
  }
  const prompts = readOverrides(repository.root);
  const lineup = await chooseAgents({ settings, flags, tasks: plan.tasks, env, settingsFile });
  const allowed = allowList([...gates, setup ?? ''], settings.permissions.allow).filter(
    (command) => !READING.includes(command),
  );

  // These are read from the checkout, or written by kept.
  const seen = [planPath, PROJECT_FILE, '.kept', ...settings.copy, settings.reports ?? []].flat();
  const unseen = uncommitted.filter(
    (name) =>
      !seen.some(
        (other) =>
          covering(other)(name) || other.startsWith(name.endsWith('/') ? name : `${name}/`),
      ),
  );
  const holder = path.isAbsolute(planPath)
    ? await findRepository(path.dirname(planPath), env).catch(() => undefined)
    : undefined;
  const absent = settings.copy.filter((name) => !fs.existsSync(path.join(repository.root, name)));
  return {
    build: buildName(),
    repository,
    planPath,
    title: plan.title,
    context: plan.context,
    tasks: plan.tasks.map(fingerprinted),
    settings,
    flags,
    lineup,
    permissions: describeAgents(lineup, allowed, env),
    prompts,
    order,
    gates,
    planGates: plan.gates,
    setup,
    base,
    baseBranch: branch?.startsWith('kept/') ? undefined : branch,
    signs: authorship.signs,
    gitEnv: { ...gitEnvironment(env), ...authorship.env },
    warnings: [
      ...plan.warnings,
      ...(holder && holder.gitDir !== repository.gitDir
        ? [
            `The plan is in the repository ${holder.root}, but runs in the current one, ${repository.root}.`,
          ]
        : []),
      ...(unseen.length > 0
        ? [
            `The run starts from the last commit and will not see your uncommitted changes to ${some(unseen)}.`,
          ]
        : []),
      ...(absent.length > 0
        ? [`${PROJECT_FILE}: "copy" lists ${some(absent)}, which the checkout does not have.`]
        : []),
    ],
  };
}

export function fingerprinted({ substance, ...task }: PlanTask): SnapshotTask {
  return { ...task, fingerprint: digest(substance) };
}

/** Signing happens in the checkout, since a key's path or a worktree's own settings may hold only there. */
export function signerOf({ signs, repository, gitEnv }: Snapshot): Git | undefined {
  return signs
    ? new Git(fs.existsSync(repository.root) ? repository.root : repository.gitDir, gitEnv)
    : undefined;
}
