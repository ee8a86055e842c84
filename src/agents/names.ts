/** In the order in which kept looks for one that is installed. */
export const CLI_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;

export type CliName = (typeof CLI_NAMES)[number];

export interface CliChoice {
  use: CliName;
  model?: string;
}

export type AgentChoice = CliChoice | { command: string };

/** A model's name becomes an argument, so it cannot look like an option. */
export const MODEL_NAME = /^\w[\w.:/@[\]-]{0,199}$/;

/** Reads `codex`, `Claude Code (opus)` or `codex:gpt-5`. */
export function parseCliChoice(text: string): CliChoice | undefined {
  const [, name = '', model] =
    /^([a-z]+)(?:[ -](?:code|cli))?(?:[ :,(]+(?:model:? )?([^\s()]+)\)?)?$/i.exec(text.trim()) ??
    [];
  const use = CLI_NAMES.find((known) => known === name.toLowerCase());
  return use && (model === undefined || MODEL_NAME.test(model))
    ? { use, ...(model && { model }) }
    : undefined;
}
