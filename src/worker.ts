// The embedded service's worker, which the supervisor starts.
import { setTimeout as sleep } from 'node:timers/promises';
import { msToTs } from '@temporalio/common';
import { present } from './errors.js';
import { RETENTION_DAYS } from './protocol/names.js';
import { connect, installRuntime, serve, type Post } from './worker/serve.js';

const post = JSON.parse(present(process.argv[2], 'the arguments')) as Post;
installRuntime();
const link = await connectOnceListening();
await link.client.workflowService.updateNamespace({
  namespace: post.namespace,
  config: { workflowExecutionRetentionTtl: msToTs(`${RETENTION_DAYS} days`) },
});
await serve(link, post, () => process.send?.('ready'));
// Agents and gates are detached, and the next worker attaches to them.
process.exit(0);

/** The server starts at the same time as this process. */
async function connectOnceListening(): ReturnType<typeof connect> {
  for (const deadline = Date.now() + 30_000; ; await sleep(50)) {
    try {
      return await connect(post);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
