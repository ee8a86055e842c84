import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { Machine, ROOT } from '../support/machine.js';
import { BUG, Project, statesOf } from '../support/project.js';

const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

async function output(cwd, [program, ...args], env = process.env) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env, timeout: 280_000 })).stdout;
  } catch (cause) {
    // The compiler puts its errors on stdout.
    throw new Error(`${cause.message}${cause.stdout}`, { cause });
  }
}

async function tarball(machine) {
  await output(ROOT, ['npm', 'pack', '--pack-destination', machine.folder]);
  return path.join(machine.folder, `kept-${manifest.version}.tgz`);
}

/** A repository of the tracked files as they are now, committed or not. */
async function gitUrl(machine) {
  const folder = path.join(machine.folder, 'repository');
  const names = (await output(ROOT, ['git', 'ls-files', '-z'])).split('\0');
  for (const name of names.filter((name) => name && fs.existsSync(path.join(ROOT, name))))
    fs.cpSync(path.join(ROOT, name), path.join(folder, name));

  const git = ['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '--all'], ['commit', '--message=Release']])
    await output(folder, [...git, ...args], machine.env);
  return `git+${pathToFileURL(folder)}`;
}

/** The packages that these files load when they run. */
async function packagesLoadedBy(root, entryPoints) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: 'unwritten',
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    metafile: true,
    logLevel: 'silent',
  });
  const names = Object.values(metafile.inputs)
    .flatMap((input) => input.imports)
    .filter((entry) => entry.external && !isBuiltin(entry.path))
    .map((entry) => /^(?:@[^/]+\/)?[^/]+/.exec(entry.path)[0]);
  return [...new Set(names)].sort();
}

describe.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])('installed from %s', (_, source) => {
  const machine = new Machine();
  const app = path.join(machine.folder, 'my app');
  const installed = path.join(app, 'node_modules/kept');

  beforeAll(async () => {
    fs.mkdirSync(app);
    fs.writeFileSync(path.join(app, 'package.json'), '{ "type": "module", "private": true }');
    const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
    await output(app, ['npm', 'install', ...flags, await source(machine)]);
    machine.launcher = path.join(app, 'node_modules/.bin/kept');
  });
  afterAll(() => machine.dispose());

  test('it holds no tests, sources or stray files', () => {
    const needed = [
      /^(?:package\.json|README\.md|LICENSE|bin\/kept\.js)$/,
      /^demo\/[\w/.-]+\.(?:m?js|json|md|yaml)$/,
      /^dist\/(?:build\.json|bundle\/(?:LICENSES\.txt|[a-z-]+\.cjs))$/,
      /^dist\/(?!cli\/|mcp\/|workflows\/)[\w/-]+\.(?:js|d\.ts|md)$/,
    ];
    const files = fs
      .readdirSync(installed, { recursive: true })
      .filter((name) => !name.startsWith('node_modules/'))
      .filter((name) => fs.statSync(path.join(installed, name)).isFile());
    expect(files.filter((name) => !needed.some((pattern) => pattern.test(name)))).toEqual([]);
    expect(files).not.toContain('dist/worker.d.ts');
  });

  test('it depends on exactly what it loads', async () => {
    const entries = [
      'bin/kept.js',
      'dist/client/index.js',
      'dist/embedded/supervisor.js',
      'dist/worker.js',
      'dist/worker/foreground.js',
    ];
    const declared = Object.keys(manifest.dependencies);
    expect(await packagesLoadedBy(installed, entries)).toEqual(declared.sort());
  });

  test('the command runs the demo', async () => {
    const env = { ...machine.env, TMPDIR: machine.folder };
    const run = JSON.parse(await output(app, [machine.launcher, 'demo', '--json'], env));
    expect(run.state).toBe('succeeded');
    expect(statesOf(run)).toEqual(['landed', 'landed', 'landed', 'landed']);
  });

  test('a run lands a task once its red gate is mended', async () => {
    const project = new Project(machine, ['Sow'])
      .when('1.implement', 'touch bug')
      .when('1.fix', 'rm bug');
    expect(statesOf(await project.run())).toEqual(['landed']);
    expect(project.prompt('1.fix')).toContain(BUG);
    expect(project.filesOn()).toEqual(['1.txt']);
  });

  test('a strict TypeScript script type-checks, and runs a plan', async () => {
    fs.copyFileSync(path.join(ROOT, 'test/package/consumer.ts'), path.join(app, 'consumer.ts'));
    const tsc = [process.execPath, path.join(ROOT, 'node_modules/@typescript/native/bin/tsc')];
    await output(app, [...tsc, '--strict', '--module', 'nodenext', 'consumer.ts']);

    const project = new Project(machine, ['Sow']);
    const script = [process.execPath, path.join(app, 'consumer.js')];
    const result = JSON.parse(await output(project.root, script, machine.env));
    expect(result).toEqual({ state: 'succeeded', refused: true });
    expect(project.landedIds()).toEqual(['1']);
  });
});

// Temporal supports a workflow bundle only on the version of the SDK that made it.
test("Temporal's packages are pinned to the version that bundles the workflows", () => {
  const worker = path.join(ROOT, 'node_modules/@temporalio/worker/package.json');
  const { version } = JSON.parse(fs.readFileSync(worker, 'utf8'));
  const loose = Object.entries(manifest.dependencies).filter(
    ([name, range]) => name.startsWith('@temporalio/') && range !== version,
  );
  expect(loose).toEqual([]);
});
