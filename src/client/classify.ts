import { classifyAgentFailure } from '../failures/agent-evidence.js';
import type { FailClass } from '../failures/diagnosis.js';
import { readOutput } from '../failures/read-output.js';
import { findRepository } from '../git/repository.js';
import { Caller, type KeptOptions } from './options.js';

export interface FailedCommand {
  origin: 'gate' | 'agent';
  exitCode: number;
  output: string | AsyncIterable<string>;
}

/** The class that a run would give this failure, with the `infraPatterns` of the repository at `cwd`. */
export async function classify(
  { origin, exitCode, output }: FailedCommand,
  options: KeptOptions = {},
): Promise<FailClass> {
  const caller = new Caller(options);
  const chunks = typeof output === 'string' ? [output] : output;
  if (origin === 'agent') return classifyAgentFailure((await readOutput(chunks)).excerpt.end());

  const repository = await findRepository(caller.resolve('.'), caller.env);
  const { readProjectSettings, toRegExp } = await import('../settings/project.js');
  const infraPatterns = repository
    ? readProjectSettings(repository.root).infraPatterns.map(toRegExp)
    : [];
  const { evidence } = await readOutput(chunks, { infraPatterns });
  return evidence.diagnose(exitCode).class;
}
