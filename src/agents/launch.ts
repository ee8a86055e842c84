// Starting an agent CLI, and reading what it has printed.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { readTail } from '../processes/log.js';
import type { Usage } from '../protocol/usage.js';
import type { ProjectSettings } from '../settings/project.js';
import { secretFiles } from '../settings/secrets.js';
import type { Home } from '../storage/home.js';
import { shellWord } from '../text.js';
import { ADAPTERS } from './adapters.js';
import type { Agent } from './lineup.js';
import type { CliName } from './names.js';
import { FORBIDDEN, toolCaches } from './permissions.js';
import { START_LINE, Transcript } from './transcript.js';

/** What an agent may do. */
export interface Leave {
  home: Home;
  permissions: ProjectSettings['permissions'];
  /** The starts of the commands that it may run where it has no sandbox. */
  allowed: string[];
  isReadOnly?: boolean;
  tools?: string[];
}

/** The shell script that starts the CLI. Its settings files are written to `folder`. */
export function launchScript(
  agent: Extract<Agent, { use: CliName }>,
  { home, permissions, allowed, isReadOnly = false, tools }: Leave,
  { folder, env, session }: { folder: string; env: NodeJS.ProcessEnv; session?: string },
): string {
  const pathOf = (name: string): string => path.join(folder, name);
  const invocation = ADAPTERS[agent.use].invoke({
    ...{
      model: agent.model,
      confinement: agent.confinement,
      isReadOnly,
      pathOf,
      env,
      allowed,
      tools,
    },
    // It comes from a log that the agent's commands can write to, and becomes an argument.
    session: session && /^\w[\w-]*$/.test(session) ? session : undefined,
    forbidden: FORBIDDEN,
    writable: [
      ...toolCaches(env['HOME']),
      ...permissions.write.map((name) => name.replace(/^~(?=\/)/, env['HOME'] ?? '~')),
    ],
    unreadable: secretFiles(home),
  });
  for (const [name, text] of Object.entries(invocation.files ?? {}))
    fs.writeFileSync(pathOf(name), text, { flush: true });
  return [
    `printf '\\n%s\\n' ${shellWord(START_LINE)}`,
    ...Object.entries(invocation.env ?? {}).map(([name, value]) =>
      value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`,
    ),
    `exec ${[agent.program, ...invocation.args].map(shellWord).join(' ')}`,
  ].join('\n');
}

export async function readTranscript(
  cli: CliName,
  log: string,
  totalsBefore?: Usage,
): Promise<Transcript> {
  const transcript = new Transcript(cli, totalsBefore);
  if (!fs.existsSync(log)) return transcript;
  for await (const line of readline.createInterface({ input: fs.createReadStream(log) }))
    transcript.read(line);
  return transcript;
}

/** Whether the end of a log says that the CLI is done. */
export function hasSaidAll(cli: CliName, log: string): boolean {
  const transcript = new Transcript(cli);
  for (const line of readTail(log, 256 * 1024).split('\n')) transcript.read(line);
  return transcript.end !== undefined;
}
