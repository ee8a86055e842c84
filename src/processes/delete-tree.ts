import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Node's own `rm` would queue a job for every file, ahead of all else that the process does. */
export async function deleteTree(folder: string): Promise<void> {
  await promisify(execFile)('nice', ['rm', '-rf', '--', folder]);
}
