import os from 'node:os';
import { execGit } from '../../dist/processes/exec-git.js';

const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
const alias = (script, options) =>
  execGit({ args: ['-c', `alias.it=!${script}`, 'it'], cwd: os.tmpdir(), env, ...options });

test('a git that fails without reading its input gives its code and its words', async () => {
  expect(await alias('echo no >&2; exit 3', { input: 'x'.repeat(2 ** 22) })).toEqual({
    code: 3,
    stdout: '',
    stderr: 'no',
  });
});

test('output of many megabytes arrives whole', async () => {
  const input = 'é'.repeat(2 ** 22);
  expect((await alias('cat', { input })).stdout === input).toBe(true);
});

test('endless output is refused', async () => {
  await expect(alias('yes')).rejects.toThrow('more than the limit of 256 MB');
});

test('a git that falls silent is ended, and says so', async () => {
  expect(await alias('echo begun; exec sleep 20', { idleMs: 500 })).toMatchObject({
    code: 128,
    stderr: 'It did not answer for 500ms.',
  });
});

test('a git that keeps printing may take longer than its limit of silence', async () => {
  const script = 'for n in $(seq 25); do echo $n >&2; sleep 0.1; done';
  expect((await alias(script, { idleMs: 2000 })).code).toBe(0);
});

test('a folder that is gone is an error, and not an answer', async () => {
  await expect(alias('true', { cwd: '/no/such/folder' })).rejects.toThrow(
    'Cannot run git in /no/such/folder',
  );
});
