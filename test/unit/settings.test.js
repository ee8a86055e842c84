import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { inferConventions } from '../../src/settings/conventions.js';
import { readProjectSettings, toRegExp } from '../../src/settings/project.js';
import { readUserSettings } from '../../src/settings/user.js';
import { Home } from '../../src/storage/home.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kept-test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function read(content) {
  fs.writeFileSync(path.join(folder, 'kept.yaml'), content);
  return readProjectSettings(folder);
}

test('an empty kept.yaml, or a key with no value, gives the defaults', () => {
  expect(read('# nothing\nretry:\n')).toEqual({
    parallel: 4,
    copy: [],
    infraPatterns: [],
    protect: [],
    permissions: { access: 'confined', allow: [], write: [] },
    review: false,
    retry: { infra: [5000, 30_000, 120_000, 600_000, 1_800_000], fixes: 2 },
    timeouts: { agent: 3_600_000, idle: 900_000, gate: 1_800_000 },
  });
});

test('kept.yaml reads the same however it was saved', () => {
  const text = 'gates:\n  - échec --non\ntimeouts: {gate: 90s}\n';
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  for (const content of [
    text,
    windows,
    Buffer.from(windows, 'utf16le'),
    'gates:\u00a0échec --non\rparallel: "4"\rtimeouts:\r    gate:  1.5 Minutes',
  ]) {
    expect(read(content)).toMatchObject({ gates: ['échec --non'], timeouts: { gate: 90_000 } });
  }
});

test.each([
  ['parallel: 2\nretry:\n  fixs: 1', /kept\.yaml:3: Unknown key "retry\.fixs"/],
  ['\nparallel: 0', /kept\.yaml:2: parallel: /],
  ['timeouts:\n  idle: 15', /kept\.yaml:2: timeouts\.idle: expected a duration with its unit/],
  ['gates:\n  - make\n  - echo a: b', /gates\.1: .*quote/],
  ['gates:\n  - ! grep old src', /kept\.yaml:2: .*in quotes/],
  ['copy: [../.env]', /copy\.0: expected a path inside the repository/],
  ['infraPatterns: ["/(/"]', /not a valid regular expression/],
  ['gates: [a\nparallel: 1', /not valid YAML/],
  ['parallel: 1\nparallel: 2', /kept\.yaml:2: .*unique/],
])('%j is refused with its line', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('an infra pattern is plain text, unless it is between slashes', () => {
  expect(['[Vault] sealed', 'v'].map((line) => toRegExp('[vault] sealed').test(line))).toEqual([
    true,
    false,
  ]);
  expect(toRegExp('/^db-\\d+ is down/').test('db-12 is down')).toBe(true);
});

test('config.yaml takes values from .env, and names one that is not set', () => {
  const home = new Home(path.join(folder, 'home'));
  home.open();
  fs.writeFileSync(home.path('config.yaml'), 'host: box-${KEPT_TEST_BOX}\n');
  expect(() => readUserSettings(home)).toThrow('${KEPT_TEST_BOX} is not set');
  fs.writeFileSync(home.path('.env'), 'KEPT_TEST_BOX=7\r\n');
  expect(readUserSettings(home).host).toBe('box-7');
});

test.each([
  [
    { 'package.json': '{"scripts": {"test": "jest"}}', 'package-lock.json': '' },
    'npm ci',
    'npm test',
  ],
  [
    { 'package.json': '{"scripts": {"test": "jest"}}', 'pnpm-lock.yaml': '' },
    'pnpm install --frozen-lockfile',
    'pnpm test',
  ],
  [
    { 'package.json': '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}' },
    null,
    null,
  ],
  [{ 'uv.lock': 'name = "pytest"' }, 'uv sync --locked', 'uv run pytest'],
  [{ 'go.mod': '', 'Cargo.toml': '' }, null, 'cargo test && go test ./...'],
  [{ Makefile: 'all:\ntest: all\n' }, null, 'make test'],
  [{ Makefile: 'test := 1\n' }, null, null],
  [{ 'Cargo.toml': '[workspace]\n' }, null, 'cargo test --workspace'],
  [{ 'package.json': '{}', 'yarn.lock': '', '.yarnrc.yml': '' }, 'yarn install --immutable', null],
  [
    { 'package.json': '{"packageManager": "pnpm@9.0.0", "workspaces": []}' },
    'pnpm install --no-lockfile',
    null,
  ],
])('a project with %j is set up by %j and tested by %j', async (files, setup, test) => {
  expect(
    await inferConventions({ names: Object.keys(files), read: async (name) => files[name] }),
  ).toEqual({ setup, test });
});
