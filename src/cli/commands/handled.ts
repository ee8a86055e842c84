import { InvalidArgumentError, type Command } from 'commander';

/** Has a command call a function of a module that is loaded on demand. */
export function handled<Name extends string>(
  command: Command,
  load: () => Promise<Record<Name, (...args: never[]) => Promise<void>>>,
  name: Name,
): void {
  command.action(async () => {
    const handler = (await load())[name] as (...args: unknown[]) => Promise<void>;
    await handler(...(command.processedArgs as unknown[]), command.optsWithGlobals());
  });
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export const RUN = 'the plan file, or the id of a run';
