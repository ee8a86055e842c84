import type { Command } from 'commander';
import { handled, wholeNumber } from './handled.js';

const jobs = (): Promise<typeof import('../job-commands.js')> => import('../job-commands.js');

export function addJobCommands(program: Command): void {
  program.commandsGroup('Jobs:');
  const job = program.command('job').description('commands, plans and prompts on a schedule');
  const ofOne = (name: string, description: string): Command =>
    job.command(name).description(description).argument('<name>', "the job's name");
  handled(
    job
      .command('add')
      .description('add a job, or replace the one of that name')
      .argument('<file>', 'its Markdown file'),
    jobs,
    'add',
  );
  handled(
    job.command('list').description('list the jobs').option('--all', "with kept's own"),
    jobs,
    'list',
  );
  handled(
    ofOne('show', 'show when it fires, and how it has fared')
      .option('--from <when>', 'the start of the times to list')
      .option('--to <when>', 'their end'),
    jobs,
    'show',
  );
  handled(ofOne('run', 'fire it now, even if it is paused, and wait'), jobs, 'run');
  handled(
    ofOne('logs', 'print its output').option(
      '--last <n>',
      'of this many firings',
      wholeNumber(1),
      1,
    ),
    jobs,
    'logs',
  );
  handled(ofOne('pause', 'stop it from firing'), jobs, 'pause');
  handled(ofOne('resume', 'undo a pause'), jobs, 'resume');
  handled(ofOne('remove', 'remove it'), jobs, 'remove');
  handled(
    job
      .command('import-crontab')
      .description('make a paused job of each line of a crontab')
      .argument('[file]', 'by default, stdin')
      .option('--enable', 'start them at once'),
    jobs,
    'importCrontab',
  );
  handled(
    program.command('digest').description('print the last day: runs, commitments, jobs and spend'),
    jobs,
    'digest',
  );
}
