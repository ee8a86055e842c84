import { InvalidArgumentError, type Command } from 'commander';

/** Has a command call a function of a module that is loaded on demand. */
export function handled<Name extends string>(
  command: Command,
  load: () => Promise<Record<Name, (...args: never[]) => Promise<void>>>,
  name: Name,
): void {
  command.action(async () => {
    const handler = (await load())[name] as (...args: unknown[]) => Promise<void>;
    // V8 would compile each regular expression twice, first to bytecode, which is slow for large ones.
    // This comes after the loading, since a change of flags makes V8 reject its cached code.
    process.getBuiltinModule('node:v8').setFlagsFromString('--no-regexp-tier-up');
    await handler(...(command.processedArgs as unknown[]), command.optsWithGlobals());
  });
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  };
}

export const RUN = 'the plan file, or the id of a run';
