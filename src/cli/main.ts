// The command line. Each command loads its code only when it runs, so that the quick ones stay quick.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { buildName } from '../build.js';
import { BadInput, hasCode, messageOf } from '../errors.js';
import { withOrderFlags } from './order-flags.js';
import { warn } from './output.js';

const RUN = 'the plan file, or the id of a run';

const program = new Command('kept')
  .description('Runs Markdown implementation plans with coding agents. Only green work lands.')
  .version(buildName())
  .option('--json', 'print one JSON value on stdout')
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('See: kept --help')
  .addHelpText('after', '\nExit codes: 0 done, 1 the work failed, 2 bad input or settings.')
  .exitOverride();

/** Has a command call a function of a module that is loaded on demand. */
function handled<Name extends string>(
  command: Command,
  load: () => Promise<Record<Name, (...args: never[]) => Promise<void>>>,
  name: Name,
): void {
  command.action(async () => {
    const handler = (await load())[name] as (...args: unknown[]) => Promise<void>;
    await handler(...(command.processedArgs as unknown[]), command.optsWithGlobals());
  });
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const runs = (): Promise<typeof import('./run-commands.js')> => import('./run-commands.js');
const service = (): Promise<typeof import('./service-commands.js')> =>
  import('./service-commands.js');
const ofRun = (name: string, description: string): Command =>
  program.command(name).description(description).argument('<run>', RUN);

program.commandsGroup('Plans:');
handled(
  withOrderFlags(program.command('plan'))
    .description('show how a plan is read; runs nothing')
    .argument('<file>', 'a Markdown plan')
    .option('--mermaid', 'print its graph as a Mermaid flowchart'),
  () => import('./plan-command.js'),
  'plan',
);
handled(
  withOrderFlags(program.command('run'))
    .description('start, resume or attach to the run of a plan, and follow it')
    .argument('<file>', 'a Markdown plan')
    .option('--detach', 'return once the run has started')
    .option('--agent <name>', 'claude, codex, gemini or opencode')
    .option('--model <model>', "the agent's model")
    .option('--fallback <name>', 'the agent for when that one is at its limit or gives up')
    .option('--no-gates', 'allow a run that has no gate at all; any that exist still run'),
  runs,
  'run',
);
handled(
  ofRun('land', "gate a succeeded run's work on its base branch, and merge it there")
    .option('--into <branch>', 'another branch than the one that the run started from')
    .option('--pr', 'push it and open a pull request with gh instead'),
  () => import('./land-command.js'),
  'land',
);
handled(
  program
    .command('init')
    .description('write a commented kept.yaml for this project')
    .option('--force', 'replace the one that is there'),
  () => import('./init-command.js'),
  'init',
);
handled(
  program
    .command('demo')
    .description('a whole run on a sample project, with a scripted agent')
    .option('--ui', 'stay open, with the Web UI'),
  () => import('./demo.js'),
  'demo',
);

program.commandsGroup('Runs:');
handled(
  program
    .command('runs')
    .description('list runs')
    .option('--limit <n>', 'at most this many', wholeNumber, 50),
  runs,
  'list',
);
handled(ofRun('show', 'show where a run stands'), runs, 'show');
handled(ofRun('watch', 'follow a run to its end; Ctrl-C leaves it running'), runs, 'watch');
handled(
  ofRun('logs', 'print what agents and gates printed')
    .argument('[task]', 'a task id, "baseline" or "final"')
    .option('-f, --follow', 'keep printing until the run ends'),
  () => import('./logs-command.js'),
  'logs',
);
handled(ofRun('cancel', 'end a run, keeping all work'), runs, 'cancel');
handled(ofRun('pause', 'start no more agents'), runs, 'pause');
handled(ofRun('resume', 'undo a pause'), runs, 'resume');
handled(
  ofRun('retry', 'run a quarantined task again, or end its wait')
    .argument('<task>', 'a task id')
    .option('--note <text>', "a message for the task's agent"),
  runs,
  'retry',
);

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

program.commandsGroup('Other:');
handled(
  program.command('trust').description("let Temporal's own tools start this repository's plans"),
  service,
  'trust',
);
handled(
  program
    .command('clean')
    .description("remove old runs' logs; with a plan, also its branch and all record of it")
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
    .option('--exit-code <n>', 'its exit code', wholeNumber, 1),
  () => import('./classify-command.js'),
  'classifyInput',
);

// A reader that has gone away, like `head`, must not make an unfinished run look like a success.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (!hasCode(error, 'EPIPE', 'EIO')) throw error;
    process.exit(141);
  });
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    warn(messageOf(error));
    process.exitCode = error instanceof BadInput ? 2 : 1;
  }
}
