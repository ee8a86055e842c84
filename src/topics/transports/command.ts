import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describeEnding, logOf, runDetached, succeeded } from '../../processes/detached.js';
import { basicEnvironment } from '../../processes/environment.js';
import { readTail } from '../../processes/log.js';
import type { TopicOf } from '../../settings/topics.js';
import { namesIn, readVariables } from '../../settings/variables.js';
import { makeFolder, removeFolder } from '../../storage/files.js';
import { SEND_TIMEOUT_MS } from '../post.js';
import type { Transport } from '../transport.js';

/** The text arrives on stdin, and `${NAME}`s in the environment, so that neither is ever read as code. */
export const command: Transport<TopicOf<'command'>> = {
  pace: (topic) => ({ lane: topic.command, gapMs: 0, atOnce: 4 }),

  async send(topic, { id, topic: name, kind, text, commitmentId }, home) {
    const folder = fs.mkdtempSync(
      path.join(makeFolder(home.path('messages', 'commands')), `${id}-`),
    );
    const stdinFile = path.join(folder, 'text');
    const variables = readVariables(home);
    try {
      fs.writeFileSync(stdinFile, `${text}\n`);
      const ending = await runDetached(
        {
          folder,
          stdinFile,
          script: () => topic.command,
          cwd: os.homedir(),
          env: {
            ...basicEnvironment(process.env),
            ...Object.fromEntries(namesIn(topic.command).map((used) => [used, variables[used]])),
            KEPT_MESSAGE_ID: id,
            KEPT_TOPIC: name,
            KEPT_KIND: kind,
            KEPT_COMMITMENT_ID: commitmentId,
          },
          mark: { name: 'KEPT_SEND', value: `${path.basename(folder)}/` },
          timeoutMs: SEND_TIMEOUT_MS,
          maxStarts: 1,
        },
        new AbortController().signal,
      );
      if (succeeded(ending)) return;
      const how = describeEnding(ending, { timeoutMs: SEND_TIMEOUT_MS, maxStarts: 1 });
      throw new Error(
        `The command ${how}. ${readTail(logOf(folder), 2000).trim().split('\n').at(-1) ?? ''}`,
      );
    } finally {
      await removeFolder(folder);
    }
  },
};
