// The command line. Each command loads its code only when it runs, so that the quick ones stay quick.
import { Command, CommanderError } from 'commander';
import { BadInput, hasCode, messageOf } from '../errors.js';
import { buildName } from '../storage/package.js';
import { addCommitmentCommands } from './commands/commitments.js';
import { addJobCommands } from './commands/jobs.js';
import { addOversightCommands } from './commands/oversight.js';
import { addPlanCommands } from './commands/plans.js';
import { addServiceCommands } from './commands/service.js';
import { warn } from './output.js';

const program = new Command('kept')
  .description('Makes unattended work finish and tell the truth: plans, commitments and jobs.')
  .version(buildName())
  .option('--json', 'print one JSON value on stdout')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExit codes: 0 done, 1 the work failed, 2 bad input or settings.')
  .exitOverride();

addPlanCommands(program);
addCommitmentCommands(program);
addJobCommands(program);
addOversightCommands(program);
addServiceCommands(program);
program.helpCommand('help [command]', 'show the help of a command');

function pointToHelp(command: Command, words: string): void {
  command.showHelpAfterError(`See: ${words} --help`);
  for (const inner of command.commands) pointToHelp(inner, `${words} ${inner.name()}`);
}
pointToHelp(program, 'kept');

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
    // The API's name for the date of --at and --check-in.
    warn(messageOf(error).replace(/^checkInAt: /, ''));
    process.exitCode = error instanceof BadInput ? 2 : 1;
  }
}
