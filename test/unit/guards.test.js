import { spawnSync } from 'node:child_process';
import { failFast } from '../../src/processes/fail-fast.js';
import { scriptsOf } from '../../src/runs/gate-scripts.js';
import { protectedBy } from '../../src/runs/guards.js';

const FILES = {
  'package.json':
    '{"scripts": {"test": "npm run unit", "unit": "sh ci/unit.sh && node test/all.js"}}',
  'api/Makefile': 'build:\n\t./build.sh\ntest:\n\t@./test.sh\n',
};

test.each([
  ['CI=1 timeout 60 bash -euo pipefail ./check.sh --all', ['check.sh']],
  ['npm test', ['package.json', 'ci/unit.sh']],
  ['make -C api test', ['api/Makefile', 'api/test.sh']],
  ['cd web && npm run lint', ['web/package.json']],
  ['node --test test/a.js && python -m pytest && cargo test', []],
])('the gate %j runs %j', async (gate, files) => {
  expect(
    (await scriptsOf(gate, async (file) => FILES[file] ?? '')).map(({ file }) => file),
  ).toEqual(files);
});

test('protect covers globs, folders and odd names, less its exceptions', () => {
  const files = ['test/a', 'test/.b/c', 'test/tmp/d', 'app/(auth)/e', 'src/f'];
  expect(files.filter(protectedBy(['test/**', '!test/tmp', 'app/(auth)']))).toEqual([
    'test/a',
    'test/.b/c',
    'app/(auth)/e',
  ]);
});

test.each([
  ['false\ntrue', 1],
  ['false && true\ntrue', 1],
  ['! true\ntrue', 1],
  ['true &&\n  false\ntrue', 1],
  ['if true && false\nthen false\nfi\n! false', 0],
  ['test "$(cat <<END\na && b\nEND\n)" = "a && b"', 0],
  ['text="a &&\nb && c\n"\ntest "${#text}" = 12', 0],
])('the script %j exits %i', (script, code) => {
  expect(spawnSync('sh', ['-c', failFast(script)]).status).toBe(code);
});
