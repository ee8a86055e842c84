import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { planOf } from './plans.js';
import { eventually } from './wait.js';

export const BUG = 'AssertionError: the tomatoes are green';

// `mark NAME` and `await NAME` let scripts and tests meet without sleeping.
const FUNCTIONS = `
mark() { echo "\${2:-x}" >> "$SCENE/$1"; }
count() { cat "$SCENE/$1" 2>/dev/null | wc -l; }
await() { until [ -e "$SCENE/$1" ]; do sleep 0.03; done; }
`;

const AGENT = `
name="$KEPT_TASK_ID.$KEPT_ROLE"
cat > "$SCENE/$name.prompt"
mark turns "$name"
[ ! -e "$SCENE/$name.sh" ] || . "$SCENE/$name.sh"
[ "$KEPT_ROLE" != implement ] || echo grown > "$KEPT_TASK_ID.txt"
`;

const GATE = `
[ ! -e "$SCENE/gate.sh" ] || . "$SCENE/gate.sh"
[ ! -e bug ] || { echo "${BUG}"; exit 1; }
`;

/**
 * A repository with a plan, a scripted agent and one gate. Unless a script says otherwise, the agent
 * writes `<task id>.txt`, and the gate is red while there is a file named `bug`.
 */
export class Project {
  constructor(machine, tasks, { settings, files } = {}) {
    this.machine = machine;
    this.scene = fs.mkdtempSync(path.join(machine.folder, 'scene-'));
    this.root = path.join(this.scene, "the cook's garden");
    this.env = { SCENE: this.scene };
    fs.mkdirSync(this.root);
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('config', 'core.hooksPath', '');
    this.git('config', 'user.name', 'Test');
    this.git('config', 'user.email', 'test@example.com');

    const yaml = {
      agent: { command: this.script('agent', AGENT) },
      gates: [this.script('main-gate', GATE)],
      retry: { infra: ['20ms', '20ms'] },
      ...settings,
    };
    this.commit({ 'plan.md': planOf(tasks), 'kept.yaml': JSON.stringify(yaml), ...files });
  }

  /** Stores a shell script outside the repository, and gives the command that runs it. */
  script(name, body) {
    const file = path.join(this.scene, `${name}.sh`);
    fs.writeFileSync(file, `export SCENE='${this.scene}'\n${FUNCTIONS}\n${body}\n`);
    return `sh ${file}`;
  }

  /** What the agent does first in a turn such as `1.implement`, or the gate in `gate`. */
  when(turn, body) {
    this.script(turn, body);
    return this;
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(this.root, name)), { recursive: true });
      fs.writeFileSync(path.join(this.root, name), text);
    }
  }

  commit(files, message = 'Tend the garden') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message', message);
  }

  /** Does something with the run's branch checked out, as a user would, and goes back. */
  onBranch(act) {
    this.git('switch', '--quiet', 'kept/plan');
    act();
    this.git('switch', '--quiet', 'main');
  }

  git(...args) {
    return execFileSync('git', args, {
      cwd: this.root,
      env: this.machine.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  filesOn(ref = 'kept/plan') {
    return this.git('ls-tree', '-r', '-z', '--name-only', ref)
      .split('\0')
      .filter((name) => name && name !== 'plan.md' && name !== 'kept.yaml');
  }

  /** The ids of the tasks that have a commit on the branch, oldest first. */
  landedIds(ref = 'kept/plan') {
    const log = this.git('log', '--reverse', '--format=%(trailers:key=Kept-Task,valueonly)', ref);
    return log.split('\n').filter(Boolean);
  }

  worktreeCount() {
    return this.git('worktree', 'list').split('\n').length;
  }

  kept(...args) {
    return this.machine.kept(args, { cwd: this.root, env: this.env });
  }

  json(args, code = 0) {
    return this.machine.json(args, { cwd: this.root, env: this.env, code });
  }

  run(code = 0) {
    return this.json(['run', 'plan.md'], code);
  }

  start() {
    return this.json(['run', 'plan.md', '--detach']);
  }

  show() {
    return this.json(['show', 'plan.md']);
  }

  marks(name) {
    const file = path.join(this.scene, name);
    return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
  }

  mark(name) {
    fs.appendFileSync(path.join(this.scene, name), 'x\n');
  }

  marked(name, count = 1) {
    return eventually(() => this.marks(name).length >= count);
  }

  /** Every turn of the agent so far, such as `2.fix`. */
  turns() {
    return this.marks('turns');
  }

  prompt(turn) {
    return fs.readFileSync(path.join(this.scene, `${turn}.prompt`), 'utf8');
  }
}

export function statesOf(run) {
  return run.tasks.map((task) => task.reason ?? task.state);
}

export function reportOf(run) {
  return fs.readFileSync(run.report, 'utf8');
}

export function headlineOf(run) {
  return reportOf(run).split('\n')[0];
}
