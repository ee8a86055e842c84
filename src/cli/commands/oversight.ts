import type { Command } from 'commander';
import { handled } from './handled.js';

const oversight = (): Promise<typeof import('../oversight-commands.js')> =>
  import('../oversight-commands.js');
const hooks = (): Promise<typeof import('../hook-commands.js')> => import('../hook-commands.js');

export function addOversightCommands(program: Command): void {
  program.commandsGroup('Oversight:');
  handled(
    program.command('doctor').description('check this machine, and give a remedy for each problem'),
    oversight,
    'doctor',
  );
  handled(
    program.command('capabilities').description('list the agents and tools of each machine'),
    oversight,
    'capabilities',
  );
  handled(
    program.command('decisions').description("show how often kept's own judgments were right"),
    oversight,
    'decisions',
  );

  const hook = program.command('hook').description("hold Claude Code's unjustified stops");
  handled(
    hook.command('install').description("add the Stop hook and kept's MCP server to Claude Code"),
    hooks,
    'install',
  );
  handled(hook.command('uninstall').description('take them out again'), hooks, 'uninstall');
  // Exit code 2 would hold the stop, so this takes any arguments.
  handled(
    hook
      .command('stop')
      .description('the hook itself; it reads its JSON on stdin')
      .allowUnknownOption()
      .allowExcessArguments(),
    hooks,
    'stop',
  );
}
