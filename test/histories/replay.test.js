import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { WORKFLOWS } from '../../src/protocol/names.js';
import { ROOT } from '../support/machine.js';

const folder = path.join(ROOT, 'test/histories');
const recordings = fs
  .readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith('.json.gz'))
  .map((name) => ({ name, ...JSON.parse(gunzipSync(fs.readFileSync(path.join(folder, name)))) }));
const options = { workflowBundle: { codePath: path.join(ROOT, 'dist/workflow-bundle.js') } };

Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { forward: {} } },
});

test('every recorded history replays on this build', async () => {
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(options, recordings))
    errors.push(error?.message ?? null);
  expect(recordings.map(({ name }, index) => [name, errors[index]])).toEqual(
    recordings.map(({ name }) => [name, null]),
  );
});

test('every workflow has been recorded both open and closed', () => {
  const kinds = recordings.map(({ history: { events } }) => {
    const isClosed =
      /^EVENT_TYPE_WORKFLOW_EXECUTION_(COMPLETED|FAILED|CANCELED|TERMINATED|CONTINUED)/.test(
        events.at(-1).eventType,
      );
    return `${events[0].workflowExecutionStartedEventAttributes.workflowType.name} ${isClosed ? 'closed' : 'open'}`;
  });
  expect(new Set(kinds)).toEqual(
    new Set(Object.values(WORKFLOWS).flatMap((name) => [`${name} open`, `${name} closed`])),
  );
});

test('a history that this build would not have made fails to replay', async () => {
  const { workflowId, history } = recordings.find(({ name }) => name.includes('run-succeeded'));
  const altered = JSON.parse(JSON.stringify(history).replaceAll('"name":"land"', '"name":"merge"'));
  await expect(Worker.runReplayHistory(options, altered, workflowId)).rejects.toThrow(
    /nondeterminism/i,
  );
});
