import * as fc from 'fast-check';

fc.configureGlobal({ seed: Number(process.env.KEPT_TEST_SEED ?? 1), numRuns: 200 });
