import { CLI_NAMES, MODEL_NAME, parseCliChoice, type CliChoice } from '../agents/names.js';
import type { Field } from './fields.js';
import { plainText } from './markdown.js';
import type { Problems } from './plan.js';

/** The agent that a task chooses for itself. */
export interface TaskCasting {
  agent?: CliChoice;
  model?: string;
  fallback?: CliChoice;
}

/** "Model: Invoice" is about the data, and "Fallback: show the cache" about the feature. */
const LOOKS_LIKE_MODEL = /^(?:opus|sonnet|haiku|pro|flash)$|^[a-z][^A-Z]*\d/;

export function readCasting(fields: Field[], problems: Problems): TaskCasting | null {
  const casting: TaskCasting = {};
  for (const { name, value, line } of fields) {
    const text = plainText(value.slice(0, 300));
    const choice = parseCliChoice(text);
    if (name === 'model' && MODEL_NAME.test(text) && (casting.agent || LOOKS_LIKE_MODEL.test(text)))
      casting.model = text;
    if ((name === 'agent' || name === 'fallback') && choice) casting[name] = choice;
    if (name === 'agent' && !choice)
      problems.warn(
        line,
        `"${text}" is not one of ${CLI_NAMES.join(', ')}, so the run's own agent does this task.`,
      );
  }
  return Object.keys(casting).length > 0 ? casting : null;
}
