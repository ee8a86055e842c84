import { fork } from 'node:child_process';
import { createBirpc } from 'birpc';
import { FRUGAL_FLAGS } from '../processes/frugal.js';
import { SERVICE_MARK } from '../processes/marks.js';
import { spawner } from '../processes/spawner.js';
import { packageFile } from '../storage/package.js';

/** To start a program is to fork, which costs more the larger a process is. So a small one does it for the worker. */
export function delegateSpawns(): void {
  const child = fork(packageFile('dist/worker/spawner-process.js'), {
    env: { PATH: process.env['PATH'], [SERVICE_MARK]: process.env[SERVICE_MARK] },
    execArgv: FRUGAL_FLAGS,
    serialization: 'advanced',
  });
  // Its git calls may still be at work, and only the start of the next worker clears those away.
  child.once('exit', (code, signal) => {
    console.error(`The worker's spawner has ended (${signal ?? `exit ${code}`}).`);
    process.exit(1);
  });
  child.unref();
  child.channel?.unref();

  const remote = createBirpc<typeof spawner>(
    {},
    {
      post: (message: object) => child.send(message),
      on: (receive) => child.on('message', receive),
      timeout: -1,
    },
  );
  for (const name of Object.keys(spawner) as (keyof typeof spawner)[])
    Object.assign(spawner, { [name]: remote[name] });
}
