import type { Command } from 'commander';
import { withOrderFlags } from '../order-flags.js';
import { handled, RUN, wholeNumber } from './handled.js';

const runs = (): Promise<typeof import('../run-commands.js')> => import('../run-commands.js');

export function addPlanCommands(program: Command): void {
  const ofRun = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<run>', RUN);

  program.commandsGroup('Plans:');
  handled(
    withOrderFlags(program.command('plan'))
      .description('show how a plan is read; runs nothing')
      .argument('<file>', 'a Markdown plan')
      .option('--mermaid', 'print its graph as a Mermaid flowchart'),
    () => import('../plan-command.js'),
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
      .option('--check-in <when>', 'remind the topic at this time, unless the run has succeeded')
      .option('--no-gates', 'allow a run that has no gate at all; any that exist still run'),
    runs,
    'run',
  );
  handled(
    ofRun('land', "gate a succeeded run's work on its base branch, and merge it there")
      .option('--into <branch>', 'another branch than the one that the run started from')
      .option('--pr', 'push it and open a pull request with gh instead'),
    () => import('../land-command.js'),
    'land',
  );
  handled(
    program
      .command('init')
      .description('write a commented kept.yaml for this project')
      .option('--force', 'replace the one that is there'),
    () => import('../init-command.js'),
    'init',
  );
  handled(
    program
      .command('demo')
      .description('a whole run on a sample project, with a scripted agent')
      .option('--ui', 'stay open, with the Web UI'),
    () => import('../demo.js'),
    'demo',
  );

  program.commandsGroup('Runs:');
  handled(
    program
      .command('runs')
      .description('list runs')
      .option('--limit <n>', 'at most this many', wholeNumber(1), 50),
    runs,
    'list',
  );
  handled(ofRun('show', 'show where a run stands'), runs, 'show');
  handled(ofRun('watch', 'follow a run to its end; Ctrl-C leaves it running'), runs, 'watch');
  handled(
    ofRun('logs', 'print what agents and gates printed')
      .argument('[task]', 'a task id, "baseline" or "final"')
      .option('-f, --follow', 'keep printing until the run ends'),
    () => import('../logs-command.js'),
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
}
