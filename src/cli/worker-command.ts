import { pathToFileURL } from 'node:url';
import { BadInput } from '../errors.js';
import { packageFile } from '../storage/package.js';
import { print, type GlobalFlags } from './output.js';

type Foreground = typeof import('../worker/foreground.js');

export async function worker(flags: GlobalFlags & { metrics?: string }): Promise<void> {
  // The worker has native code, so it is not in the CLI's bundle, and has error classes of its own.
  const file = pathToFileURL(packageFile('dist/worker/foreground.js'));
  const { work } = (await import(file.href)) as Foreground;
  await work(flags.metrics, ({ host, address, namespace, api }) =>
    print(flags, { host, address, namespace, api }, () => [
      `Working as ${host} for ${address}, namespace ${namespace}. Ctrl-C stops it.`,
    ]),
  ).catch((cause: Error) => {
    throw cause.name === 'BadInput' ? new BadInput(cause.message, { cause }) : cause;
  });
  // Agents and gates are detached, and the next worker attaches to them.
  process.exit(0);
}
