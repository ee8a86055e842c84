// A plan together with the repository and the settings that it would run with.
import { BadInput } from '../errors.js';
import { Git } from '../git/git.js';
import { filesAt, headOf, type Repository } from '../git/repository.js';
import { PLAN_LIMITS, UNTITLED, type Plan, type Strictness } from '../plan/plan.js';
import { readPlan } from '../plan/read-plan.js';
import { inferConventions, type Conventions } from '../settings/conventions.js';
import { PROJECT_FILE, readProjectSettings, type ProjectSettings } from '../settings/project.js';
import { readUserFile } from '../storage/user-file.js';
import { oneLine } from '../text.js';

interface Commands {
  /** The repository's gates. */
  gates: string[];
  gatesFrom: string;
  setup: string | null;
}

export interface Project extends Commands {
  plan: Plan;
  /** Absent outside a repository. */
  settings?: ProjectSettings;
}

export interface ProjectRequest {
  file: string;
  /** The name that messages give the plan. */
  shownAs: string;
  repository: Repository | undefined;
  env: NodeJS.ProcessEnv;
  order?: Strictness;
}

export async function readProject({
  file,
  shownAs,
  repository,
  env,
  order,
}: ProjectRequest): Promise<Project> {
  const source = readUserFile(file, PLAN_LIMITS.megabytes);
  if (source === undefined) {
    throw new BadInput(
      `${shownAs}: There is no such file.\nGive the path of a Markdown plan; this one leads to ${file}`,
    );
  }
  const plan = readPlan(source, shownAs, order);
  plan.title = oneLine(plan.title).slice(0, 300);
  for (const task of plan.tasks) task.title = oneLine(task.title).slice(0, 300).trim() || UNTITLED;
  if (!repository) return { plan, setup: null, ...chooseGates(undefined, plan.gates, null) };
  return { plan, ...(await readRepositorySettings(repository, plan.gates, env)) };
}

/** `kept.yaml` as the checkout has it now, and the commands that follow from it and from a commit's files. */
export async function readRepositorySettings(
  { root }: Repository,
  planGates: string[],
  env: NodeJS.ProcessEnv,
  commit?: string,
): Promise<Commands & { settings: ProjectSettings }> {
  const settings = readProjectSettings(root);
  const isExplicit = settings.gates !== undefined && settings.setup !== undefined;
  const usual = isExplicit ? undefined : await conventionsOf(new Git(root, env), commit);
  const setup = (settings.setup ?? usual?.setup) || null;
  return { settings, setup, ...chooseGates(settings.gates, planGates, usual?.test ?? null) };
}

function chooseGates(
  own: string[] | undefined,
  planGates: string[],
  test: string | null,
): Omit<Commands, 'setup'> {
  if (own) return { gates: own, gatesFrom: PROJECT_FILE };
  if (planGates.length > 0)
    return { gates: planGates, gatesFrom: "the plan's Validation Commands" };
  return { gates: test ? [test] : [], gatesFrom: "the project's usual test command" };
}

export async function conventionsOf(git: Git, commit?: string): Promise<Conventions> {
  const head = commit ?? (await headOf(git));
  return head ? inferConventions(await filesAt(git, head)) : { setup: null, test: null };
}
