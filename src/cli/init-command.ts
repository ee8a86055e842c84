import { initProject } from '../client/init.js';
import { oneLine, printable } from '../text.js';
import { print, type GlobalFlags } from './output.js';

export async function init(flags: GlobalFlags & { force?: boolean }): Promise<void> {
  print(flags, await initProject({ force: flags.force }), ({ file, schema, setup, gates }) => [
    `Wrote ${printable(file)}, and ${printable(schema)} for your editor.`,
    ...(setup ? [`Set-up: ${oneLine(setup)}`] : []),
    gates.length > 0
      ? `Gates: ${gates.map(oneLine).join(', ')}`
      : 'kept found no test command in the last commit. Set "gates" there.',
  ]);
}
