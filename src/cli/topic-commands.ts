import { text as readAll } from 'node:stream/consumers';
import type { Sent } from '../client/topics.js';
import { localTime } from '../commitments/wording.js';
import { oneLine, printable } from '../text.js';
import { withKept } from './client.js';
import { columns } from './columns.js';
import { print, type GlobalFlags } from './output.js';

const READ_SHOWN = 5;

export function list(flags: GlobalFlags): Promise<void> {
  return withKept((kept) =>
    print(flags, kept.topics.list(), (topics, colors) =>
      columns(
        topics.map(({ name, type, quiet, problem }) => [
          name,
          type,
          quiet ? `quiet ${quiet}` : '',
          problem ? colors.red(oneLine(problem)) : '',
        ]),
      ),
    ),
  );
}

function describeSent({ topic }: Sent): string[] {
  return [`Sent to ${topic}.`];
}

export function test(name: string, flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.topics.test(name), describeSent));
}

export function send(
  name: string,
  text: string,
  flags: GlobalFlags & { ack?: string[] },
): Promise<void> {
  const acknowledged = flags.ack?.map((given) => {
    const [rule = '', ...reason] = given.split('=');
    return { rule, reason: reason.join('=') };
  });
  return withKept(async (kept) =>
    print(
      flags,
      await kept.topics.send(
        name,
        text === '-' ? await readAll(process.stdin) : text,
        acknowledged,
      ),
      describeSent,
    ),
  );
}

export function inbox(flags: GlobalFlags & { all?: boolean }): Promise<void> {
  return withKept((kept) =>
    print(flags, kept.topics.inbox(), (messages, colors) => {
      if (messages.length === 0) return ['The inbox is empty.'];
      const { timezone } = kept;
      return messages
        .filter(({ isNew }, index) => isNew || flags.all || index >= messages.length - READ_SHOWN)
        .flatMap(({ at, kind, text, isNew }) => [
          `${colors.bold(localTime(at, timezone))} ${kind}${isNew ? colors.yellow(' (new)') : ''}`,
          printable(text).replace(/^(?=.)/gm, '  '),
          '',
        ]);
    }),
  );
}
