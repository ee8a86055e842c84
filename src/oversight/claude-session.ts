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
const GO_ON =
  /^\W*(?:(?:yes|ok(?:ay)?|sure|please|continue|proceed|go (?:on|ahead)|keep going|carry on|next)\W*){1,4}$/i;
const NOT_THE_USER =
  /^\s*(?:Stop hook feedback|<(?:system-reminder|task-notification|local-command))/;
const ASKS_FOR_WORK =
  /\b(?:implement|execute|carry out|work (?:through|on)|complete|finish|follow|continue|do)\b/i;
const ASKS_FOR_LESS =
  /\b(?:only|just|then stop|and stop|stop after|one (?:task )?at a time|(?:do not|don't) (?:implement|start|continue))\b|\b(?:implement|do|execute|complete|finish) (?:the )?(?:(?:first|next) (?:\w+ )?(?:task|step)|(?:tasks?|steps?|phase) ?\d|t\d)|^\W*(?:what|why|how|review|summari[sz]e|explain|write|draft|create)\b/i;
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
    if (!GO_ON.test(text.slice(0, 200))) break;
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

/** The plan that the user asked to have carried out, or that the agent has read or ticked while it changed other files. */
export async function planInHand(
  { request, read, edited }: Stretch,
  cwd: string,
): Promise<OpenPlan | undefined> {
  if (ASKS_FOR_LESS.test(request)) return undefined;
  const isMarkdown = (file: string): boolean => /\.md$/i.test(file);
  const isAsked = ASKS_FOR_WORK.test(request);
  const named = isAsked
    ? request.split(/[\s`'"<>(),@]+/).map((word) => word.replace(/[.:;!]+$/, ''))
    : [];
  // Any project has a to-do list, and reading it is no promise to do it all.
  const speaksOfPlan = !request || /\b(?:plan|tasks|checklist|spec)\b/i.test(request);
  const touched = speaksOfPlan && (isAsked || edited.length > 0) ? [...edited, ...read] : [];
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
