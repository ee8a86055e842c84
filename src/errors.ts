import type { ZodType } from 'zod';

/** The user's input or settings are wrong, and nothing was changed. The message names the remedy. */
export class BadInput extends Error {
  override name = 'BadInput';
  /** The field of the input that is at fault, where there is one. */
  readonly field: string | undefined;

  constructor(message: string, { field, ...options }: ErrorOptions & { field?: string } = {}) {
    super(message, options);
    this.field = field;
  }
}

/** There is nothing by the name that was given. */
export class NotFound extends BadInput {}

/** What was asked for is not possible in the state that the thing is in. */
export class Conflict extends BadInput {}

/** Checks an operation's input, and names the field that is wrong. */
export function parseInput<T>(schema: ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  const [issue] = error?.issues ?? [];
  if (!issue) return data as T;
  const field = issue.code === 'unrecognized_keys' ? issue.keys[0] : issue.path.join('.');
  throw new BadInput(`${field || 'The input'}: ${issue.message}.`, { field });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' && codes.includes(code);
}

/** For a value that the program's own logic guarantees. */
export function present<T>(value: T | null | undefined, what: string): T {
  if (value === null || value === undefined) throw new Error(`Expected ${what} to exist.`);
  return value;
}
