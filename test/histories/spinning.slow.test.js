import { spawnSync } from 'node:child_process';
import { ROOT } from '../support/machine.js';

// In a process of its own, since the worker would take over the handlers of jest's.
const REPLAY_A_SPINNING_SWEEP = `
  import fs from 'node:fs';
  import { gunzipSync } from 'node:zlib';
  import { InlineWorker } from './dist/worker/inline-worker.js';

  const recording = fs.readFileSync('test/histories/0.1/sweep-open.json.gz');
  const { history, workflowId } = JSON.parse(gunzipSync(recording));
  const bundle = fs.readFileSync('dist/workflow-bundle.js', 'utf8');
  const code = bundle.replace('function sweep({ host }) {', '$& for (;;);');
  // Unlike a worker, a replay has no time limit by default.
  const options = { workflowBundle: { code }, debugMode: false };
  await InlineWorker.runReplayHistory(options, history, workflowId).catch((error) =>
    console.log(error.message),
  );`;

test('a workflow that never yields fails, and leaves the main thread to the worker', () => {
  const { status, stdout } = spawnSync(
    process.execPath,
    ['--input-type=module', '--eval', REPLAY_A_SPINNING_SWEEP],
    { cwd: ROOT, encoding: 'utf8', timeout: 60_000, killSignal: 'SIGKILL' },
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/deadlock/) });
});
