// Claude Code's Stop hook. It loads little and starts nothing, since someone waits for it at every turn.
import path from 'node:path';
import { MAX_HOLDS } from '../failures/rungs.js';
import { hasWorkedSince, planInHand, readStretch } from '../oversight/claude-session.js';
import { maskCredentials } from '../oversight/credentials.js';
import { Meter } from '../oversight/meter.js';
import { Promises } from '../oversight/promises.js';
import { ruleOnStop, type Ruling } from '../oversight/stop-gate.js';
import { sizeOf } from '../processes/log.js';
import { digest } from '../storage/digest.js';
import { JsonFile } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { Inbox } from '../topics/inbox.js';
import { Caller, type KeptOptions } from './options.js';

interface Holds {
  count: number;
  lastAt: number;
  /** The transcript's size at the last hold. */
  offset: number;
}

/** An agent that kept has started itself is judged there. */
const OWN_AGENTS = ['KEPT_RUN_ID', 'KEPT_JOB', 'KEPT_JUDGE'];

/** Gives the reason to hold the stop, if there is one. A caller should take any error as leave to stop. */
export async function holdStop(
  input: Record<string, unknown>,
  options: KeptOptions = {},
): Promise<string | undefined> {
  const { home, env } = new Caller(options);
  const field = (name: string): string => (typeof input[name] === 'string' ? input[name] : '');
  const [session, transcript, cwd] = [
    field('session_id'),
    field('transcript_path'),
    field('cwd') || '.',
  ];
  if (!session || OWN_AGENTS.some((name) => env[name])) return undefined;

  home.open();
  const [meter, promises] = [new Meter(home), new Promises(home)];
  const file = new JsonFile<Holds>(home.path('stops', `${digest(session)}.json`));
  const held = file.read();
  if (held)
    meter.settle(
      'stop-hook',
      session,
      () => promises.madeSince(held.lastAt) || hasWorkedSince(transcript, held.offset),
    );

  const stretch = readStretch(transcript);
  const lastWords = field('last_assistant_message') || stretch.lastWords;
  const since = stretch.startedAt ?? held?.lastAt ?? Infinity;
  const plan = await planInHand(stretch, cwd);
  const holds = held?.count ?? 0;
  const hasCommitment = (promise: string): boolean =>
    promises.madeSince(since) || promises.covers(promise);
  const ruling = ruleOnStop({ lastWords, isUnattended: false, holds, plan, hasCommitment });
  const { verdict, prompt } = ruling.isUnclear
    ? await withJudge(home, ruling)
    : { ...ruling, prompt: undefined };

  // A hold that cannot be counted is not made.
  if (verdict === 'continue')
    file.write({ count: holds + 1, lastAt: Date.now(), offset: sizeOf(transcript) });
  const facts = {
    lastWords,
    prompt,
    holds,
    openTasks: plan?.open.length,
    hasPromise: 'promise' in ruling.evidence,
    isInRun: false,
    byJudge: prompt !== undefined,
  };
  const ticket = meter.record('stop-gate', verdict, facts);
  if (verdict === 'escalate') tellUser(home, session, cwd, ruling);
  if (verdict !== 'continue') return undefined;
  meter.expect('stop-hook', session, ticket);
  return `${maskCredentials(ruling.reason)} (kept holds a session ${MAX_HOLDS} times at most.)`;
}

async function withJudge(
  home: Home,
  ruling: Ruling,
): Promise<{ verdict: Ruling['verdict']; prompt?: string }> {
  if (sizeOf(home.path('config.yaml')) === 0) return { verdict: 'allow' };
  const { stopGate } = (await import('../settings/user.js')).readUserSettings(home);
  return stopGate
    ? (await import('../oversight/stop-judge.js')).askJudge(home, stopGate, ruling)
    : { verdict: 'allow' };
}

/** Once a session, and in none of the agent's own words. */
function tellUser(home: Home, session: string, cwd: string, { evidence }: Ruling): void {
  const what =
    'promise' in evidence
      ? 'a dated promise that has no commitment'
      : 'tasks of its plan still open';
  const text = `Claude Code has stopped in ${path.resolve(cwd)} with ${what}.`;
  new Inbox(home).add({
    id: `msg_${digest(`stop ${session}`, 24)}`,
    topic: 'inbox',
    kind: 'stop',
    text,
  });
}
