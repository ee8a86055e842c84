import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import which from 'which';
import { BadInput, messageOf } from '../errors.js';
import { makeFolder, removeFolder } from '../storage/files.js';

/** The Temporal CLI, which holds the server. It is installed in the user's cache if there is none. */
export async function findTemporal(notify: (message: string) => void): Promise<string> {
  const named = process.env['KEPT_TEMPORAL_CLI'];
  if (named) {
    const found = which.sync(named, { nothrow: true });
    if (found) return path.resolve(found);
    throw new BadInput(
      `KEPT_TEMPORAL_CLI is ${named}, which is not a program.\nPoint it at the temporal binary, or unset it.`,
    );
  }

  const cached = path.join(envPaths('kept', { suffix: '' }).cache, 'temporal');
  const found = which.sync('temporal', { nothrow: true }) ?? which.sync(cached, { nothrow: true });
  if (found) return path.resolve(found);

  notify(`Installing the Temporal CLI in ${path.dirname(cached)} (once)…`);
  // Several commands may do this at once. Each has its own folder, and the first to finish wins.
  const scratch = fs.mkdtempSync(path.join(makeFolder(path.dirname(cached)), 'installing-'));
  try {
    const binary = await (
      which.sync('micromamba', { nothrow: true }) ? fromCondaForge : fromTemporal
    )(scratch);
    if (!fs.existsSync(cached)) fs.renameSync(binary, cached);
    return cached;
  } catch (cause) {
    const remedy =
      'Install it yourself (https://docs.temporal.io/cli), then put it on PATH or set KEPT_TEMPORAL_CLI.';
    throw new Error(`Could not install the Temporal CLI: ${messageOf(cause).trim()}\n${remedy}`, {
      cause,
    });
  } finally {
    await removeFolder(scratch);
  }
}

async function fromCondaForge(scratch: string): Promise<string> {
  const prefix = path.join(scratch, 'prefix');
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    'temporalio-cli',
  ];
  await promisify(execFile)('micromamba', args, {
    env: { ...process.env, MAMBA_ROOT_PREFIX: path.join(scratch, 'root') },
  });
  return path.join(prefix, 'bin', 'temporal');
}

/** The SDK downloads the CLI only in order to start it, so it is started once. */
async function fromTemporal(scratch: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing');
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'cached-download', downloadDir: scratch },
      log: { format: 'json', level: 'never' },
    },
  });
  await environment.teardown();
  return path.join(
    scratch,
    fs.readdirSync(scratch).find((name) => name.startsWith('temporal')) ?? 'temporal',
  );
}
