import fs from 'node:fs';
import mustache from 'mustache';
import type { Role } from '../protocol/run-state.js';
import { codeBlock } from '../reports/markdown.js';

const MAX_CONTEXT = 40_000;

export interface PromptFacts {
  planTitle: string;
  context: string;
  /** The task's whole text; the final check has none. */
  task: string | undefined;
  note: string | undefined;
  gates: string[];
  protect: string[];
  conflicts: string[];
  after: 'nudge' | 'restart' | undefined;
  failure: { summary: string; command?: string; output: string; log?: string } | undefined;
}

export function writePrompt(role: Role, facts: PromptFacts): string {
  const { context, failure } = facts;
  const view = {
    ...facts,
    context:
      context.length > MAX_CONTEXT
        ? `${context.slice(0, MAX_CONTEXT)}\n\n[The rest is left out.]`
        : context,
    gates: facts.gates.map((gate) => codeBlock(gate, 'sh')),
    protected: facts.protect.join(', '),
    nudged: facts.after === 'nudge',
    restarted: facts.after === 'restart',
    failure: failure && {
      ...failure,
      command: failure.command && codeBlock(failure.command, 'sh'),
      output: codeBlock(failure.output || '(no output)'),
    },
  };
  return mustache.render(template(role), view, template, { escape: String });
}

function template(name: string): string {
  return fs.readFileSync(new URL(`prompts/${name}.md`, import.meta.url), 'utf8');
}
