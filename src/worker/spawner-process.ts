// The process that `delegateSpawns` starts. It lives exactly as long as its worker.
import { createBirpc } from 'birpc';
import { spawner } from '../processes/spawner.js';

// A signal to the whole group must leave the worker time for an orderly stop.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGQUIT']) process.on(signal, () => undefined);
process.once('disconnect', () => process.exit(0));

createBirpc(spawner, {
  post: (message: object) => process.send?.(message),
  on: (receive) => process.on('message', receive),
});
