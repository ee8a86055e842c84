// The demo's agent. It is scripted: it waits a little, then copies in a prepared answer.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const { KEPT_TASK_ID: task, KEPT_ROLE: role } = process.env;
const answer = new URL(`answers/${task}-${role}`, import.meta.url);
const files = fs.readdirSync(answer, { recursive: true }).filter((name) => name.endsWith('.js'));
const pause = { 1: 900, 2: 1100, 3: 1400, 4: 800 }[task];

console.log(role === 'fix' ? 'Reading the failing test' : 'Reading the task');
await sleep(pause);
for (const file of files.sort()) {
  console.log(`Writing ${file}`);
  await sleep(pause);
}
fs.cpSync(answer, '.', { recursive: true });
console.log('Done. All tests pass.');
