import { deleteTree } from './delete-tree.js';
import { execGit } from './exec-git.js';
import { stayAwake } from './stay-awake.js';
import { holdWrapper, releaseWrapper } from './wrapper.js';

/** Starts the programs that every run needs. The worker has another process do these, so they take and give plain data. */
export const spawner = { deleteTree, execGit, holdWrapper, releaseWrapper, stayAwake };
