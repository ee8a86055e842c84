// The optional model that rules on a stop which the evidence does not settle.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { chooseAgents } from '../agents/lineup.js';
import type { AgentChoice } from '../agents/names.js';
import { askOnce } from '../agents/one-shot.js';
import { objectAfterVerdict } from '../agents/verdict.js';
import { present } from '../errors.js';
import { defaultProjectSettings } from '../settings/project.js';
import { withoutKeptSecrets } from '../settings/secrets.js';
import { JsonFile, removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { packageFile } from '../storage/package.js';
import { maskCredentials } from './credentials.js';
import type { Ruling } from './stop-gate.js';

const MAX_FAILURES = 3;
const BREAKER_MS = 3_600_000;

const answer = z.object({
  verdict: z.enum(['continue', 'allow', 'escalate']),
  cites: z.array(z.string()).min(1),
});

/** Any failure, and a verdict that cites what it was not given, is `allow`. */
export async function askJudge(
  home: Home,
  { judge, timeout }: { judge: AgentChoice; timeout: number },
  { evidence }: Ruling,
): Promise<{ verdict: Ruling['verdict']; prompt?: string }> {
  const breaker = new JsonFile<{ failures: number; at: number }>(
    home.path('stops', 'breaker.json'),
  );
  const { failures = 0, at = 0 } = breaker.read() ?? {};
  if (failures >= MAX_FAILURES && Date.now() - at < BREAKER_MS) return { verdict: 'allow' };
  // Counted first, so that a judge that takes the hook down with it has failed too.
  breaker.write({ failures: failures + 1, at: Date.now() });

  const template = fs.readFileSync(packageFile('dist/oversight/stop-judge.md'), 'utf8');
  const prompt = `${template}\n${maskCredentials(JSON.stringify(evidence, null, 2))}\n`;
  const given = await ask(home, judge, prompt, timeout).catch(() => '');
  const { data } = answer.safeParse(objectAfterVerdict(given));
  if (!data?.cites.every((name) => Object.hasOwn(evidence, name)))
    return { verdict: 'allow', prompt };
  breaker.remove();
  return { verdict: data.verdict, prompt };
}

/** In a folder that is gone afterwards, since the prompt holds the agent's words. */
async function ask(
  home: Home,
  judge: AgentChoice,
  prompt: string,
  timeoutMs: number,
): Promise<string> {
  const settings = { ...defaultProjectSettings(), agent: judge };
  const env = withoutKeptSecrets(home, process.env);
  const { agents } = await chooseAgents({
    settings,
    flags: {},
    tasks: [],
    env,
    settingsFile: home.path('config.yaml'),
  });
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-judge-'));
  try {
    const command = {
      folder,
      cwd: folder,
      env,
      timeoutMs,
      maxStarts: 1,
      mark: { name: 'KEPT_JUDGE', value: `${path.basename(folder)}/` },
    };
    const leave = { home, permissions: settings.permissions, allowed: [], isReadOnly: true };
    const { ending, lastWords } = await askOnce(
      present(agents[0], 'the judge'),
      prompt,
      command,
      leave,
      new AbortController().signal,
    );
    return ending.kind === 'timeout' ? '' : lastWords;
  } finally {
    await removeFolder(folder);
  }
}
