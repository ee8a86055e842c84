import { execGit } from './exec-git.js';
import { holdWrapper, releaseWrapper } from './wrapper.js';

/** Starts the programs that every task needs. The worker has another process do these, so they take and give plain data. */
export const spawner = { execGit, holdWrapper, releaseWrapper };
