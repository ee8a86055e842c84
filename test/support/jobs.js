import { Project } from './project.js';

/** Adds a job from a file in a project of its own. Its `run` and `gate` can `mark` and `await`. */
export async function addJob(
  machine,
  name,
  { run, gate, body = '', ...keys },
  project = new Project(machine, ['Sow']),
) {
  const scripts = {
    run: run && project.script(`${name}-run`, run),
    gate: gate && project.script(`${name}-gate`, gate),
  };
  project.write({
    [`${name}.md`]: `\uFEFF---\r\n${JSON.stringify({ schedule: '@yearly', ...scripts, ...keys })}\r\n---\r\n${body}`,
  });
  project.added = await project.json(['job', 'add', `${name}.md`]);
  project.fire = (code) => project.json(['job', 'run', name], code);
  return project;
}
