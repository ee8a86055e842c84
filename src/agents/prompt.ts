import fs from 'node:fs';
import path from 'node:path';
import mustache from 'mustache';
import { BadInput, messageOf } from '../errors.js';
import { codeBlock } from '../reports/markdown.js';
import { listFolder } from '../storage/files.js';
import { packageFile } from '../storage/package.js';
import { readUserFile } from '../storage/user-file.js';
import type { Finding } from './verdict.js';

const BUILT_IN = packageFile('dist/agents/prompts');
const MAX_CONTEXT = 40_000;
const MAX_REVIEWED = 120_000;

export type PromptName = 'implement' | 'fix' | 'resolve' | 'review' | 'findings';

/** A repository's own templates, by name. */
export type Overrides = Partial<Record<string, string>>;

export interface PromptFacts {
  planTitle: string;
  context: string;
  /** The task's whole text, if the turn is for one of the plan's. */
  task: string | undefined;
  isFinalCheck: boolean;
  note: string | undefined;
  gates: string[];
  protect: string[];
  /** The commands that it may run, if those are limited. */
  allowed: string | undefined;
  conflicts: string[];
  after: 'nudge' | 'restart' | undefined;
  failure: { summary: string; command?: string; output: string; log?: string } | undefined;
  findings?: Finding[];
  review?: { isAgainstPlan: boolean; tasks: string; base: string; diff: string };
}

export function writePrompt(name: PromptName, facts: PromptFacts, overrides: Overrides): string {
  const { failure, review } = facts;
  const view = {
    ...facts,
    ...(review && {
      ...review,
      tasks: cut(review.tasks, MAX_REVIEWED),
      diff: codeBlock(cut(review.diff, MAX_REVIEWED), 'diff'),
    }),
    context: cut(facts.context, MAX_CONTEXT),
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
  const template = (part: string): string =>
    overrides[part] ?? fs.readFileSync(path.join(BUILT_IN, `${part}.md`), 'utf8');
  return mustache.render(template(name), view, template, { escape: String });
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}\n\n[The rest is left out.]` : text;
}

/** Reads and checks the templates in a repository's `.kept/prompts`. */
export function readOverrides(root: string): Overrides {
  const folder = path.join(root, '.kept', 'prompts');
  const known = listFolder(BUILT_IN);
  const overrides: Overrides = {};
  for (const name of listFolder(folder).filter((file) => /\.md$/i.test(file))) {
    const file = path.join(folder, name);
    const template = (readUserFile(file, 1) ?? '').replaceAll('\r\n', '\n');
    const included = [...template.matchAll(/\{\{> *([^\s}]+)/g)].map(([, part]) => `${part}.md`);
    const unknown = [name.toLowerCase(), ...included].find((part) => !known.includes(part));
    if (unknown)
      throw new BadInput(
        `${file}: kept has no prompt "${unknown}".\nIts prompts are: ${known.join(', ')}.`,
      );
    if (included.includes(name.toLowerCase()))
      throw new BadInput(
        `${file}: A prompt cannot include itself.\nCopy the text of ${path.join(BUILT_IN, name)} instead.`,
      );
    try {
      mustache.parse(template);
    } catch (cause) {
      throw new BadInput(`${file}: This is not a Mustache template: ${messageOf(cause)}.`, {
        cause,
      });
    }
    overrides[path.parse(name).name.toLowerCase()] = template;
  }
  return overrides;
}
