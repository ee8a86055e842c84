import type { Command } from 'commander';
import { handled } from './handled.js';

const WHEN = 'an ISO instant, or words such as "friday 5pm" or "in 2 hours"';

const commitments = (): Promise<typeof import('../commitment-commands.js')> =>
  import('../commitment-commands.js');
const topics = (): Promise<typeof import('../topic-commands.js')> => import('../topic-commands.js');

export function addCommitmentCommands(program: Command): void {
  program.commandsGroup('Commitments:');
  const commitment = program
    .command('commitment')
    .description('dated promises, each with a reminder');
  const ofOne = (name: string, description: string): Command =>
    commitment.command(name).description(description).argument('<id>', "the commitment's id");
  handled(
    commitment
      .command('add')
      .description('register a promise')
      .argument('<text>', 'what was promised')
      .requiredOption('--at <when>', WHEN)
      .option('--topic <name>', 'the topic to remind (default: inbox)')
      .option('--key <key>', 'adding again with this key gives the same commitment')
      .option('--every <duration>', 'also nudge this often, such as 1d'),
    commitments,
    'add',
  );
  handled(
    commitment
      .command('list')
      .description('list them, undelivered and overdue ones first')
      .option('--open', 'leave out the closed ones'),
    commitments,
    'list',
  );
  handled(ofOne('show', 'show one'), commitments, 'show');
  handled(ofOne('deliver', 'close one whose promise was kept'), commitments, 'deliver');
  handled(ofOne('withdraw', 'close one whose promise is off'), commitments, 'withdraw');
  handled(
    ofOne('reschedule', 'move its date').requiredOption('--at <when>', WHEN),
    commitments,
    'reschedule',
  );
  handled(
    ofOne('resend', 'send its reminder again, with five new attempts'),
    commitments,
    'resend',
  );

  const topic = program.command('topic').description('the places that messages go to');
  handled(topic.command('list').description('list the topics'), topics, 'list');
  handled(
    topic.command('test').description('send a test message').argument('<name>'),
    topics,
    'test',
  );
  handled(
    topic
      .command('send')
      .description('send some text')
      .argument('<name>')
      .argument('<text>', 'the text, or - for stdin')
      .option(
        '--ack <rule=reason>',
        'acknowledge an advisory that this text has had (once for each rule)',
        (one: string, earlier: string[] = []) => [...earlier, one],
      ),
    topics,
    'send',
  );
  handled(
    program
      .command('inbox')
      .description("read the built-in topic's messages")
      .option('--all', 'every one, not only the new and the latest'),
    topics,
    'inbox',
  );
}
