import { BadInput, Kept, type RunView } from 'kept';

const kept = new Kept();
const run: RunView = await kept.run('plan.md');
const refusal: unknown = await kept.run('missing.md').catch((error: unknown) => error);
await kept.close();

// @ts-expect-error The types are real, and not `any`.
run.state satisfies number;

console.log(JSON.stringify({ state: run.state, refused: refusal instanceof BadInput }));
