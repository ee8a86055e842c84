// Runs a plan from a script: node examples/run-plan.js path/to/plan.md
import { Kept } from 'kept';

const kept = new Kept();
try {
  const run = await kept.run(process.argv[2] ?? 'plan.md');
  for (const task of run.tasks) console.log(`Task ${task.id}: ${task.reason ?? task.state}`);
  console.log(`The run ${run.state}. Its report is ${run.report}`);
  process.exitCode = run.state === 'succeeded' ? 0 : 1;
} finally {
  await kept.close();
}
