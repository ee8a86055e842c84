import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf } from '../errors.js';
import { printable } from '../text.js';
import { print, warn, type GlobalFlags } from './output.js';

const INPUT_TIMEOUT_MS = 3000;

/** Whatever goes wrong, the agent may stop. */
export async function stop(): Promise<void> {
  try {
    const [input, { holdStop }] = await Promise.all([
      text(addAbortSignal(AbortSignal.timeout(INPUT_TIMEOUT_MS), process.stdin)),
      import('../client/stop-hook.js'),
    ]);
    const reason = await holdStop(JSON.parse(input) as Record<string, unknown>);
    if (reason) process.stdout.write(`${JSON.stringify({ decision: 'block', reason })}\n`);
  } catch (error) {
    warn(
      `The stop is allowed, since kept could not judge it: ${error instanceof SyntaxError ? 'the input is not JSON' : messageOf(error)}`,
    );
  }
}

export async function install(flags: GlobalFlags): Promise<void> {
  const { installHook } = await import('../client/hook-install.js');
  print(flags, installHook(), ({ files }) => [
    `Claude Code's next session has kept's Stop hook and MCP server. They are in:`,
    ...files.map((file) => `  ${printable(file)}`),
  ]);
}

export async function uninstall(flags: GlobalFlags): Promise<void> {
  const { installHook } = await import('../client/hook-install.js');
  print(flags, installHook({ remove: true }), () => [
    "Claude Code has neither kept's Stop hook nor its MCP server.",
  ]);
}
