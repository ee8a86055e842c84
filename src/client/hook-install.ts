// Adding kept's Stop hook and MCP server to Claude Code's settings, and leaving all else as it is.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { BadInput, messageOf } from '../errors.js';
import { LAUNCHER } from '../storage/package.js';
import { readUserFile } from '../storage/user-file.js';
import { shellWord } from '../text.js';
import { Caller, type KeptOptions } from './options.js';

const HOOK_TIMEOUT_SECONDS = 60;
const OWN_HOOK = /\bkept(?:\.js)?'? hook stop$/;

const group = z.looseObject({
  hooks: z.array(z.looseObject({ command: z.string().optional() })).optional(),
});
const shape = z.looseObject({
  hooks: z.looseObject({ Stop: z.array(group).optional() }).optional(),
  mcpServers: z.looseObject({}).optional(),
});

type Settings = z.output<typeof shape>;

/** For all of the user's projects. With `remove`, it takes them out again. Gives the files. */
export function installHook({
  remove = false,
  ...options
}: KeptOptions & { remove?: boolean } = {}): { files: string[] } {
  const { home, env } = new Caller(options);
  const userHome = env['HOME'] || os.homedir();
  const folder = env['CLAUDE_CONFIG_DIR'] || undefined;
  const command = `KEPT_HOME=${[home.root, process.execPath, LAUNCHER].map(shellWord).join(' ')} hook stop`;

  // Both are read before either is written, so that a broken one changes nothing.
  const edits = [
    edit(path.join(folder ?? path.join(userHome, '.claude'), 'settings.json'), (settings) => {
      const others = (settings.hooks?.Stop ?? []).flatMap((entry): z.output<typeof group>[] => {
        const hooks = entry.hooks?.filter((hook) => !OWN_HOOK.test(hook.command ?? ''));
        return hooks?.length === entry.hooks?.length
          ? [entry]
          : hooks?.length
            ? [{ ...entry, hooks }]
            : [];
      });
      const all = remove
        ? others
        : [...others, { hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS }] }];
      if (!remove || settings.hooks?.Stop)
        settings.hooks = { ...settings.hooks, Stop: all.length > 0 ? all : undefined };
    }),
    edit(path.join(folder ?? userHome, '.claude.json'), (settings) => {
      const server = {
        type: 'stdio',
        command: process.execPath,
        args: [LAUNCHER, 'mcp'],
        env: { KEPT_HOME: home.root },
      };
      if (!remove || settings.mcpServers)
        settings.mcpServers = { ...settings.mcpServers, kept: remove ? undefined : server };
    }),
  ];
  for (const { file, text } of edits) {
    if (text === undefined) continue;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    writeFileAtomic.sync(file, text, fs.existsSync(file) ? {} : { mode: 0o600 });
  }
  return { files: edits.map(({ file }) => file) };
}

/** `text` is absent if nothing would change. */
function edit(file: string, change: (settings: Settings) => void): { file: string; text?: string } {
  const source = readUserFile(file, 200) ?? '';
  let settings: Settings;
  try {
    // The checked copy would have its keys in another order.
    settings = JSON.parse(source.trim() || '{}') as Settings;
    shape.parse(settings);
  } catch (cause) {
    const problem =
      cause instanceof z.ZodError
        ? `${cause.issues[0]?.path.join('.') || 'it'} is not as Claude Code writes it`
        : messageOf(cause);
    throw new BadInput(`${file}: ${problem}.\nMend the file first; nothing has been changed.`, {
      cause,
    });
  }
  const before = JSON.stringify(settings);
  change(settings);
  const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? '  ';
  return {
    file,
    text:
      JSON.stringify(settings) === before
        ? undefined
        : `${JSON.stringify(settings, null, indent)}\n`,
  };
}
