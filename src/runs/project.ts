// A plan together with the repository and the settings that it would run with.
import { BadInput } from '../errors.js';
import { Git } from '../git/git.js';
import { filesAt, headOf, type Repository } from '../git/repository.js';
import { PLAN_LIMITS, UNTITLED, type Plan } from '../plan/plan.js';
import { readPlan } from '../plan/read-plan.js';
import { inferConventions } from '../settings/conventions.js';
import { PROJECT_FILE, readProjectSettings, type ProjectSettings } from '../settings/project.js';
import { readUserFile } from '../storage/user-file.js';
import { oneLine } from '../text.js';

export interface Project {
  plan: Plan;
  /** Absent outside a repository. */
  settings: ProjectSettings | undefined;
  /** The repository's gates. */
  gates: string[];
  gatesFrom: string;
  setup: string | null;
}

/** `shownAs` is the name that messages give the plan. */
export async function readProject(
  file: string,
  shownAs: string,
  repository: Repository | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Project> {
  const source = readUserFile(file, PLAN_LIMITS.megabytes);
  if (source === undefined) {
    throw new BadInput(
      `${shownAs}: There is no such file.\nGive the path of a Markdown plan; this one leads to ${file}`,
    );
  }
  const plan = readPlan(source, shownAs);
  plan.title = oneLine(plan.title).slice(0, 300);
  for (const task of plan.tasks) task.title = oneLine(task.title).slice(0, 300) || UNTITLED;

  const settings = repository && readProjectSettings(repository.root);
  const isExplicit = settings?.gates !== undefined && settings.setup !== undefined;
  const usual =
    repository && !isExplicit ? await conventionsOf(new Git(repository.root, env)) : undefined;
  const setup = (settings?.setup ?? usual?.setup) || null;

  if (settings?.gates)
    return { plan, settings, setup, gates: settings.gates, gatesFrom: PROJECT_FILE };
  if (plan.gates.length > 0)
    return {
      plan,
      settings,
      setup,
      gates: plan.gates,
      gatesFrom: "the plan's Validation Commands",
    };
  return {
    plan,
    settings,
    setup,
    gates: usual?.test ? [usual.test] : [],
    gatesFrom: "the project's usual test command",
  };
}

async function conventionsOf(git: Git): ReturnType<typeof inferConventions> {
  const head = await headOf(git);
  return head ? inferConventions(await filesAt(git, head)) : { setup: null, test: null };
}
