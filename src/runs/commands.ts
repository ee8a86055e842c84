// Running one of a step's commands, and keeping the evidence if it fails.
import fs from 'node:fs';
import { present } from '../errors.js';
import type { GateDiagnosis } from '../failures/diagnosis.js';
import { readOutput } from '../failures/read-output.js';
import { maskCredentials, secretValues } from '../oversight/credentials.js';
import {
  describeEnding,
  logOf,
  runDetached,
  succeeded,
  type Command,
  type Ending,
} from '../processes/detached.js';
import { failFast } from '../processes/fail-fast.js';
import { capLog } from '../processes/log.js';
import { claimPorts, PORT_COUNT } from '../processes/ports.js';
import type { EvidenceRef } from '../protocol/run-state.js';
import { toRegExp } from '../settings/project.js';
import { knownSecrets } from '../settings/secrets.js';
import type { ActiveRun, Step } from './active-run.js';
import type { Evidence, PartLabel } from './step-folder.js';

export interface Part
  extends
    PartLabel,
    Pick<Command, 'cwd' | 'stdinFile' | 'timeoutMs' | 'idleMs' | 'beforeRestart' | 'isOver'> {
  number: number;
  /** What is run, where that is not the command word for word. */
  script?: Command['script'];
  env?: NodeJS.ProcessEnv;
}

export interface Failure {
  diagnosis: GateDiagnosis;
  evidence: EvidenceRef;
}

export async function runPart(
  run: ActiveRun,
  step: Step,
  part: Part,
): Promise<{ ending: Ending; log: string }> {
  const { task, kind, command, cli } = part;
  const folder = step.folder.partFolder(part.number);
  const ending = await runDetached(
    {
      ...part,
      folder,
      label: { task, kind, command, cli } satisfies PartLabel,
      script: part.script ?? ((): string => command),
      env: {
        ...present(run.folder.env.read(), "the run's environment"),
        KEPT_RUN_ID: run.folder.owner.read()?.workflowId,
        KEPT_TASK_ID: task === null ? undefined : run.folder.labelOf(task).id,
        KEPT_ROLE: undefined,
        KEPT_PORT_BASE: String(await claimPorts(part.cwd)),
        KEPT_PORT_COUNT: String(PORT_COUNT),
        ...part.env,
      },
      mark: { name: run.mark, value: `${run.folder.key}/${step.folder.number}/${part.number}/` },
    },
    step.abort,
  );
  return { ending, log: logOf(folder) };
}

/** Runs a gate or the set-up. Gives `null` if it passed. */
export function runCheck(
  run: ActiveRun,
  step: Step,
  part: Omit<Part, 'timeoutMs'> & { commit: string },
): Promise<Failure | null> {
  const check = {
    ...part,
    script: (): string => failFast(part.command),
    timeoutMs: run.snapshot.settings.timeouts.gate,
  };
  return step.folder.file<Failure | null>(`verdict-${part.number}`).once(async () => {
    const { ending, log } = await runPart(run, step, check);
    const failure = succeeded(ending) ? null : await examine(run, step, check, ending);
    capLog(log);
    await measure(run, part, ending, failure);
    return failure;
  });
}

/** Grades the earlier verdicts on this command and tree by how it has ended now, and records a new one. */
async function measure(
  run: ActiveRun,
  { command, commit }: { command: string; commit: string },
  ending: Ending,
  failure: Failure | null,
): Promise<void> {
  const { meter, folder } = run;
  if (!failure && !meter.isAwaiting(folder.plan.id)) return;
  const key = `${(await run.git.attempt(['rev-parse', `${commit}^{tree}`])).stdout} ${command}`;
  meter.settle(folder.plan.id, key, (verdict) => {
    if (!failure) return verdict === 'infra';
    return (verdict === 'code' && failure.diagnosis.class === 'code') || undefined;
  });
  if (!failure) return;
  const { diagnosis, evidence } = failure;
  const facts = {
    command,
    output: folder.step(evidence.step).evidence(evidence.part).read()?.long,
    exitCode: ending.kind === 'exited' ? ending.code : undefined,
    isInDoubt: 'doubt' in diagnosis && diagnosis.doubt !== undefined,
  };
  meter.expect(folder.plan.id, key, meter.record('failure-class', diagnosis.class, facts));
}

/** Reads the whole output of a command that failed, and stores what matters in it. */
async function examine(run: ActiveRun, step: Step, part: Part, ending: Ending): Promise<Failure> {
  const log = logOf(step.folder.partFolder(part.number));
  const chunks = fs.existsSync(log)
    ? fs.createReadStream(log, { encoding: 'utf8', signal: step.abort })
    : [];
  const infraPatterns = run.snapshot.settings.infraPatterns.map(toRegExp);
  const { evidence, excerpt } = await readOutput(chunks, { infraPatterns, worktree: part.cwd });
  const exit =
    ending.kind === 'exited' ? ending.code : ending.kind === 'vanished' ? 137 : 'timeout';
  return {
    diagnosis: evidence.diagnose(exit),
    evidence: keepEvidence(run, step, part.number, {
      summary: `The ${part.kind} ${describeEnding(ending, part)}.`,
      command: part.command,
      long: excerpt.long(),
      short: excerpt.short(),
      log,
    }),
  };
}

/** What people will be shown is masked. `long` is for the fixer, who has the environment anyway. */
export function keepEvidence(
  run: ActiveRun,
  step: Step,
  part: number,
  evidence: Evidence,
): EvidenceRef {
  const known = [...secretValues(run.folder.env.read() ?? {}), ...knownSecrets(run.folder.home)];
  const mask = (text: string): string => maskCredentials(text, known);
  step.folder.evidence(part).write({
    ...evidence,
    summary: mask(evidence.summary),
    short: evidence.short && mask(evidence.short),
  });
  return { step: step.folder.number, part };
}
