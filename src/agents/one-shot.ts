// One prompt to an agent, outside any run.
import fs from 'node:fs';
import path from 'node:path';
import { logOf, runDetached, type Command, type Ending } from '../processes/detached.js';
import { capLog, readTail } from '../processes/log.js';
import { makeFolder } from '../storage/files.js';
import { hasSaidAll, launchScript, readTranscript, type Leave } from './launch.js';
import type { Agent } from './lineup.js';
import type { Transcript } from './transcript.js';

export async function askOnce(
  agent: Agent,
  prompt: string,
  command: Omit<Command, 'script'>,
  leave: Leave,
  abort: AbortSignal,
): Promise<{ ending: Ending; transcript: Transcript | undefined; lastWords: string }> {
  const log = logOf(command.folder);
  const stdinFile = path.join(makeFolder(command.folder), 'prompt.md');
  const script = (): string => {
    fs.writeFileSync(stdinFile, prompt);
    return 'use' in agent ? launchScript(agent, leave, command) : agent.command;
  };
  const isOver = 'use' in agent ? (): boolean => hasSaidAll(agent.use, log) : undefined;
  const ending = await runDetached({ ...command, stdinFile, script, isOver }, abort);
  const transcript = 'use' in agent ? await readTranscript(agent.use, log) : undefined;
  capLog(log);
  return { ending, transcript, lastWords: transcript?.lastWords ?? readTail(log, 64 * 1024) };
}
