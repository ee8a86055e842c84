import { classify, type FailedCommand } from '../client/classify.js';
import { BadInput } from '../errors.js';
import { print, type GlobalFlags } from './output.js';

export async function classifyInput(
  flags: GlobalFlags & Omit<FailedCommand, 'output'>,
): Promise<void> {
  if (process.stdin.isTTY)
    throw new BadInput(
      'There is no output to classify.\nPipe it in: npm test 2>&1 | kept classify',
    );
  const failClass = await classify({ ...flags, output: process.stdin.setEncoding('utf8') });
  print(flags, { class: failClass }, () => [`FAILCLASS=${failClass}`]);
}
