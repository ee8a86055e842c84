import { Option, type Command } from 'commander';
import { handled, RUN, wholeNumber } from './handled.js';

const service = (): Promise<typeof import('../service-commands.js')> =>
  import('../service-commands.js');

export function addServiceCommands(program: Command): void {
  program.commandsGroup('The service:');
  handled(
    program.command('up').description('start the embedded Temporal server and worker'),
    service,
    'up',
  );
  handled(
    program.command('down').description('stop them; open runs go on at the next start'),
    service,
    'down',
  );
  handled(
    program
      .command('worker')
      .description('work in the foreground for the cluster that config.yaml names')
      .option('--metrics <ip:port>', "serve the SDK's metrics for Prometheus"),
    () => import('../worker-command.js'),
    'worker',
  );
  handled(
    program.command('status').description('show the service, and whatever needs attention'),
    service,
    'status',
  );
  handled(
    program.command('env').description('print exports for the temporal and tctl CLIs'),
    service,
    'env',
  );
  handled(
    program
      .command('ui')
      .description("serve and open Temporal's Web UI, until Ctrl-C")
      .argument('[run]', RUN),
    service,
    'ui',
  );

  const login = program.command('service').description('start kept at login');
  handled(
    login.command('install').description('add a systemd user unit or a launchd agent'),
    service,
    'install',
  );
  handled(login.command('uninstall').description('remove it'), service, 'uninstall');

  program.commandsGroup('Other:');
  handled(
    program
      .command('mcp')
      .description('serve commitments, topics and runs to an agent, over stdio'),
    () => import('../mcp-command.js'),
    'mcp',
  );
  handled(
    program.command('trust').description("let Temporal's own tools start this repository's plans"),
    service,
    'trust',
  );
  handled(
    program
      .command('clean')
      .description("remove old runs' logs; with a plan, also its branch, refs and report")
      .argument('[file]', 'a plan to forget')
      .option('--force', 'even if the plan has work that is not merged'),
    service,
    'clean',
  );
  handled(
    program
      .command('classify')
      .description("print the class of a failure, from the command's output on stdin")
      .addOption(
        new Option('--origin <origin>', 'what failed').choices(['gate', 'agent']).default('gate'),
      )
      .option('--exit-code <n>', 'its exit code', wholeNumber(0), 1),
    () => import('../classify-command.js'),
    'classifyInput',
  );
}
