export { planRun } from './plan-run.js';
export { planTask } from './plan-task.js';
export { sweep } from './sweep.js';
export { commitment } from './commitment.js';
export { message } from './message.js';
export { job } from './job.js';
export { digest } from './digest.js';
export { scan } from './scan.js';
