// What Claude Code's transcript shows of the work since the user last spoke.
import fs from 'node:fs';
import path from 'node:path';
import { readTail, sizeOf } from '../processes/log.js';
import { readUserFile } from '../storage/user-file.js';
import type { OpenPlan } from './stop-gate.js';

interface Block {
  type?: string;
  text?: string;
  name?: string;
  input?: { file_path?: unknown };
}

interface Entry {
  type?: string;
  isMeta?: boolean;
  isSidechain?: boolean;
  isCompactSummary?: boolean;
  timestamp?: string;
  message?: { content?: string | Block[] };
}

export interface Stretch {
  /** What the user asked for, and any "go on" after it. */
  request: string;
  startedAt: number | undefined;
  read: string[];
  edited: string[];
  lastWords: string;
}

const MAX_BYTES = 8 * 2 ** 20;
const MAX_PLANS = 4;
const ONWARD = String.raw`^\W*(?:(?:yes|ok(?:ay)?|sure|good|great|thanks|now|please|continue|proceed|go (?:on|ahead)|keep going|carry on|next)\W*)`;
const THE_REST = String.raw`(?:and )?(?:with|do|finish|implement) (?:all )?the (?:rest|remaining (?:tasks|steps))(?:,? please)?\W*`;
const GO_ON = new RegExp(`${ONWARD}{1,4}$`, 'i');
const DO_THE_REST = new RegExp(`${ONWARD}{0,4}${THE_REST}$`, 'i');
const NOT_THE_USER =
  /^\s*(?:Stop hook feedback|<(?:system-reminder|task-notification|local-command))/;
/** Where a verb is an order, which it is not in "we'll finish" or "do not implement". */
const ORDER = String.raw`(?:^|[.,;:!?] |\b(?:and|then|please|now|just|let's|(?:can|could|would) you|you to) )(?:(?:start|keep|continue|finish) )?`;
const CARRY_OUT = '(?:implement(?:ing)?|execut(?:e|ing)|carry out|work(?:ing)? through|follow|do)';
/** These may as well be about writing the plan. */
const GET_ON = '(?:finish|complete|continue|resume|proceed|work(?:ing)? on)';
const THE_PLAN = String.raw`(?: (?:with|the|this|that|my|our|all|every(?:thing)?|rest|remaining|open|of|in|from)){0,6} (?:(?:[\w-]{1,30} )?(?:plan|checklist|spec)|tasks|\S{1,200}\.md)\b(?!'s| tomorrow| later)`;
const orders = (pattern: string): RegExp => new RegExp(pattern, 'im');
const ASKS_FOR_PLAN = orders(`(?:${ORDER}${CARRY_OUT}|\\bby following)${THE_PLAN}`);
const ASKS_TO_GET_ON = orders(ORDER + GET_ON + THE_PLAN);
const ASKS_FOR_IT = orders(
  String.raw`\b(?:read|see|open|look at|review)${THE_PLAN}[^]{0,80}?${ORDER}(?:${CARRY_OUT}|${GET_ON}) (?:it|them|everything)\b`,
);
const ASKS_FOR_LESS =
  /\b(?:only|just (?:the|one)|except|skip|then stop|and stop|stop (?:after|before|at)|one (?:task )?at a time|(?:do not|don't) (?:implement|start|continue))\b|^\W{0,9}(?:what|why|how|which|should|do\b[^.\n]{0,200}(?:\.md[^.\n]{0,200})?\?)(?!\w)/i;
const NAMES_A_PART = /\b(?:(?:first|next) (?:\w+ )?(?:task|step)|(?:tasks?|steps?|phase) ?\d|t\d)/i;
const NAMES_THE_WHOLE = /\b(?:the rest|remaining|start(?:ing)? (?:with|from|at))\b/i;
const EDITS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];

function blocksOf({ message }: Entry): Block[] {
  const content = message?.content ?? [];
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Newest first, and parsed only as far as they are asked for. */
function* entriesIn(text: string): Generator<Entry> {
  for (const line of text.split('\n').reverse()) {
    try {
      const entry = JSON.parse(line) as Entry;
      if (!entry.isSidechain) yield entry;
    } catch {
      // The first line may be cut, and the last half written.
    }
  }
}

export function readStretch(transcript: string): Stretch {
  const stretch: Stretch = {
    request: '',
    startedAt: undefined,
    read: [],
    edited: [],
    lastWords: '',
  };
  for (const entry of entriesIn(tailOf(transcript, MAX_BYTES))) {
    const blocks = blocksOf(entry);
    const text = blocks.flatMap((block) => (block.type === 'text' && block.text) || []).join('\n');
    if (entry.type === 'assistant') stretch.lastWords ||= text;
    for (const { type, name = '', input } of blocks) {
      if (type === 'tool_use' && typeof input?.file_path === 'string')
        (EDITS.includes(name) ? stretch.edited : stretch.read).push(input.file_path);
    }
    if (
      entry.type !== 'user' ||
      !text ||
      entry.isMeta ||
      entry.isCompactSummary ||
      NOT_THE_USER.test(text)
    )
      continue;
    stretch.request = `${text.slice(0, 10_000)}\n${stretch.request}`;
    stretch.startedAt = Date.parse(entry.timestamp ?? '') || undefined;
    if (![GO_ON, DO_THE_REST].some((words) => words.test(text.slice(0, 200)))) break;
  }
  return stretch;
}

export function hasWorkedSince(transcript: string, offset: number): boolean {
  const added = tailOf(transcript, Math.min(MAX_BYTES, Math.max(0, sizeOf(transcript) - offset)));
  return [...entriesIn(added)].some((entry) =>
    blocksOf(entry).some(({ type }) => type === 'tool_use'),
  );
}

/** Reading anything but a file, such as a pipe, could wait for ever. */
function tailOf(file: string, bytes: number): string {
  return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? readTail(file, bytes) : '';
}

const isMarkdown = (file: string): boolean => /\.md$/i.test(file);

/** Speaking of a plan, writing it and doing one part of it are no reason to do it all. */
function isForWholePlan(request: string, edited: string[]): boolean {
  const hasBuilt = !edited.every(isMarkdown);
  // With no request, the work has outgrown the part of the transcript that is read.
  if (!request) return hasBuilt;
  if (hasBuilt && request.split('\n').some((line) => DO_THE_REST.test(line.slice(0, 200))))
    return true;
  if (ASKS_FOR_LESS.test(request)) return false;
  if (NAMES_A_PART.test(request) && !NAMES_THE_WHOLE.test(request)) return false;
  return (
    ASKS_FOR_PLAN.test(request) ||
    (ASKS_TO_GET_ON.test(request) && (hasBuilt || edited.length === 0)) ||
    (ASKS_FOR_IT.test(request) && hasBuilt)
  );
}

/** The plan that the user asked to have carried out: one that they named, or else one that the agent has read or ticked. */
export async function planInHand(
  { request, read, edited }: Stretch,
  cwd: string,
): Promise<OpenPlan | undefined> {
  const asked = request.replaceAll('’', "'").replace(/[`"*]/g, '').trim();
  if (!isForWholePlan(asked, edited)) return undefined;
  const named = asked.split(/[\s'<>(),@]+/).map((word) => word.replace(/[.:;!?]{1,3}$/, ''));
  // Any project has a to-do list, and reading it is no promise to do it all.
  const speaksOfPlan =
    !asked ||
    DO_THE_REST.test(asked.slice(0, 200)) ||
    /\b(?:plan|tasks|checklist|spec)\b/i.test(asked);
  const touched = speaksOfPlan ? [...edited, ...read] : [];
  const files = [
    ...new Set([...named, ...touched].filter(isMarkdown).map((file) => path.resolve(cwd, file))),
  ];

  for (const file of files
    .filter((name) => !/^(?:readme|claude|agents|skill|contributing)\./i.test(path.basename(name)))
    .slice(0, MAX_PLANS)) {
    try {
      const source = readUserFile(file, 1) ?? '';
      const { tasks } = (await import('../plan/read-plan.js')).readPlan(source, file);
      const open = tasks
        .filter(({ done }) => !done)
        .map(({ id, title }) => `Task ${id}: ${title.slice(0, 100)}`);
      return {
        name: path.relative(cwd, file),
        open,
        isTracked: open.length < tasks.length || /^\s*[-*] \[ \]/m.test(source),
      };
    } catch {
      // It is some other document.
    }
  }
  return undefined;
}
