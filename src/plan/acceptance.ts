// The gates that a plan states: a task's Acceptance, and the Validation Commands of all tasks.
import { readCommands } from './commands.js';
import type { Field } from './fields.js';
import { plainText, type Line } from './markdown.js';
import type { Problems } from './plan.js';

export function readAcceptance(fields: Field[], problems: Problems): string[] {
  const commands = fields.flatMap((field) => {
    const warned = problems.count;
    const label: Line = { kind: 'text', number: field.line, text: field.value };
    const found = readCommands([label, ...field.block], problems, false);
    if (found.length === 0 && problems.count === warned) {
      problems.warn(
        field.line,
        'This Acceptance names no command, so it is not a gate. Add a line "- Run: `command`".',
      );
    }
    return found;
  });
  return [...new Set(commands)];
}

export function readValidationCommands(shared: Line[], problems: Problems): string[] {
  const start = shared.findIndex(
    (line) =>
      line.kind === 'heading' && /^\W*validation commands?\W*$/i.test(plainText(line.title)),
  );
  const heading = shared[start];
  if (heading?.kind !== 'heading') return [];
  const rest = shared.slice(start + 1);
  const end = rest.findIndex(
    (line) =>
      line.kind === 'heading' &&
      (line.level <= heading.level || /^\W*(?:wave|tasks)\b/i.test(line.title)),
  );
  return readCommands(end < 0 ? rest : rest.slice(0, end), problems, true);
}
