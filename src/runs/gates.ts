import { present } from '../errors.js';
import { landedCommits } from '../git/landed.js';
import { matchTasks } from '../git/trailers.js';
import { FINAL } from '../protocol/extras.js';
import type { Standing } from '../protocol/run-state.js';
import type { GateRef, GatesRequest, GatesResult } from '../protocol/steps.js';
import type { ActiveRun, Step } from './active-run.js';
import { runCheck } from './commands.js';
import { SETUP_PART, Workspace } from './workspace.js';

/** Runs gates on a commit, one after another, until one that can judge is red. */
export async function runGates(
  run: ActiveRun,
  step: Step,
  request: GatesRequest,
): Promise<GatesResult> {
  const { task, commit } = request;
  const workspace = new Workspace(run, request.worktree);
  if (request.acceptanceSince) run.drafts.heed(commit);
  await workspace.enter(step, commit);
  const setupFailure = await workspace.setUp(step, task, commit);
  if (setupFailure)
    return {
      green: [],
      judged: false,
      reds: [{ gate: { kind: 'setup' }, ...setupFailure }],
      ranAll: false,
    };

  const acceptances = await acceptancesSince(run, request);
  const gates = withoutRepeats(run, [...request.gates, ...acceptances], request.standings);
  const result: GatesResult = { green: [], judged: false, reds: [], ranAll: true };
  for (const [index, gate] of gates.entries()) {
    const number = SETUP_PART + 1 + index;
    // The gate before may have rewritten files, and each one has to judge the tree that lands.
    if (index > 0 && !step.folder.label(number)) await workspace.checkOut(commit);
    const failure = await runCheck(run, step, {
      number,
      task,
      commit,
      kind:
        gate.kind === 'repository'
          ? 'gate'
          : `Acceptance of task ${run.folder.labelOf(gate.task).id}`,
      command: commandOf(run, gate),
      cwd: workspace.folder,
      beforeRestart: () => workspace.checkOut(commit),
    });

    if (!failure) {
      result.judged = true;
      if (gate.kind === 'repository') result.green.push(gate.index);
      continue;
    }
    result.reds.push({ gate, ...failure });
    if (gate.kind !== 'repository' || request.standings[gate.index] !== 'excused') {
      return { ...result, ranAll: index === gates.length - 1 };
    }
  }
  if (!request.landsOn || result.reds.length > 0) return result;
  step.abort.throwIfAborted();
  const head = await run.refs.land(commit, request.landsOn);
  if (task !== FINAL) workspace.anticipate(step, head);
  return { ...result, landing: { head } };
}

/** Drops each Acceptance whose command has to pass anyway, as a gate that binds or another Acceptance. */
function withoutRepeats(run: ActiveRun, gates: GateRef[], standings: Standing[]): GateRef[] {
  const required = new Set<string>();
  return gates.filter((gate) => {
    const command = commandOf(run, gate);
    if (gate.kind === 'acceptance' && required.has(command)) return false;
    if (gate.kind === 'acceptance' || standings[gate.index] === 'binds') required.add(command);
    return true;
  });
}

function commandOf(run: ActiveRun, gate: GateRef): string {
  const commands =
    gate.kind === 'repository' ? run.snapshot.gates : run.task(gate.task)?.acceptance;
  return present(commands?.[gate.index], 'the gate');
}

async function acceptancesSince(
  run: ActiveRun,
  { task, commit, acceptanceSince }: GatesRequest,
): Promise<GateRef[]> {
  if (task === null || !acceptanceSince) return [];
  const { tasks, planPath } = run.snapshot;
  const hasAny = tasks.some((other) => other.acceptance.length > 0);
  const since = hasAny ? await landedCommits(run.git, planPath, acceptanceSince, commit) : [];
  const others = since.length > 0 ? [...matchTasks(tasks, since).keys()] : [];
  return [...new Set([task, ...others])].flatMap((position) =>
    (run.task(position)?.acceptance ?? []).map((_, index): GateRef => ({
      kind: 'acceptance',
      task: position,
      index,
    })),
  );
}
