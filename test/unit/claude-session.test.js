import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { planInHand, readStretch } from '../../src/oversight/claude-session.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
fs.mkdirSync(path.join(folder, 'docs'));
fs.writeFileSync(path.join(folder, 'docs/plan.md'), '- [x] Model\n- [ ] Route\n- [ ] Page\n');

const said = (content) => ({ type: 'user', message: { content } });
function used(call) {
  const [name, file] = call.split(' ');
  const content = [{ type: 'tool_use', name, input: { file_path: file } }];
  return { type: 'assistant', message: { content } };
}

test.each([
  [
    ["Stop, we'll finish the plan tomorrow. Update it with where we are."],
    ['Edit docs/plan.md'],
    false,
  ],
  [['Can you write a plan for adding auth?'], ['Write docs/plan.md'], false],
  [['Make a plan for the auth feature and save it in docs/plan.md'], ['Write docs/plan.md'], false],
  [['Fix the typo in the plan'], ['Read docs/plan.md', 'Edit docs/plan.md'], false],
  [['Add a task for rate limiting to the plan'], ['Read docs/plan.md', 'Edit docs/plan.md'], false],
  [['Mark task 1 as done in the plan'], ['Read docs/plan.md', 'Edit docs/plan.md'], false],
  [['Finish the plan'], ['Read docs/plan.md', 'Edit docs/plan.md'], false],
  [['Do you think docs/plan.md is any good?'], ['Read docs/plan.md'], false],
  [['Which tasks do we have left?'], ['Read docs/plan.md'], false],
  [['Do the tasks in docs/plan.md cover auth?'], ['Read docs/plan.md'], false],
  [['Commit docs/plan.md, do not push'], [], false],
  [['Work on task 2 of docs/plan.md'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Now task 2 from the plan'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Implement the route from docs/plan.md'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Follow docs/plan.md and do task 2'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Add the route from the plan, and do it quickly'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Rename the variables', 'continue with the rest'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Implement task 1 of docs/plan.md', 'ok'], ['Read docs/plan.md', 'Edit app.js'], false],
  [['Implement docs/plan.md, just get it all done'], ['Read docs/plan.md', 'Edit app.js'], true],
  [
    ['Create the auth feature by following docs/plan.md'],
    ['Read docs/plan.md', 'Edit app.js'],
    true,
  ],
  [['Read docs/plan.md and implement it'], ['Read docs/plan.md', 'Edit app.js'], true],
  [['Can you implement `docs/plan.md`?'], ['Read docs/plan.md', 'Edit app.js'], true],
  [['Finish the plan'], ['Read docs/plan.md', 'Edit app.js'], true],
  [['Task 1 is done. Do the remaining tasks.'], ['Read docs/plan.md', 'Edit app.js'], true],
  [['yes, continue with the rest'], ['Read docs/plan.md', 'Edit app.js'], true],
  [
    ['Implement task 1 of docs/plan.md', 'yes, continue with the rest'],
    ['Read docs/plan.md', 'Edit app.js'],
    true,
  ],
  [['Implement docs/plan.md'], ['Read docs/plan.md', 'Edit docs/plan.md'], true],
  [['Implement docs/plan.md', 'yes, continue with the rest'], [], true],
])('asked %j, an agent that did %j has the plan in hand: %s', async (requests, calls, isInHand) => {
  const transcript = path.join(folder, 'session.jsonl');
  const entries = [...requests.map(said), ...calls.map(used)];
  fs.writeFileSync(transcript, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  const plan = await planInHand(readStretch(transcript), folder);
  expect(plan?.open.length).toBe(isInHand ? 2 : undefined);
});
