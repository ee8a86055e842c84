// Builds dist/: the compiled source, the prompts, the workflow bundle and the build's name.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

// The build is staged here, so that a running service never sees half of one.
const STAGE = 'dist.next';
const TSC = 'node_modules/@typescript/native/bin/tsc';

function buildName() {
  const sources = fs.readdirSync('src', { recursive: true }).map((name) => path.join('src', name));
  const hash = createHash('sha256');
  for (const file of [
    ...sources.sort(),
    'package-lock.json',
    'tsconfig.json',
    'scripts/build.js',
    'scripts/bundle-cli.js',
  ]) {
    if (fs.statSync(file).isFile()) hash.update(`${file}\0`).update(fs.readFileSync(file));
  }
  const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  return `${version}+${hash.digest('hex').slice(0, 10)}`;
}

async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = path.resolve(STAGE, 'workflows/index.js');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // Loaded once, not for every workflow, so no module of theirs may hold state.
    preloadModules: [workflowsPath],
    logger: new DefaultLogger('WARN'),
  });
  fs.writeFileSync(path.join(STAGE, 'workflow-bundle.js'), code);
}

/** Only the client has public types, and the compiler knows which declarations those reach. */
function pruneDeclarations() {
  const entry = path.resolve(STAGE, 'client/index.d.ts');
  const args = [TSC, '--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', entry];
  const reached = execFileSync(process.execPath, args, { encoding: 'utf8' }).split('\n');
  for (const name of fs.readdirSync(STAGE, { recursive: true })) {
    const file = path.resolve(STAGE, name);
    if (file.endsWith('.d.ts') && !reached.includes(file)) fs.rmSync(file);
  }
}

const stamp = JSON.stringify({ build: buildName() });
const isCurrent =
  ['build.json', 'bundle/main.js', 'worker.js', 'workflow-bundle.js'].every((file) =>
    fs.existsSync(path.join('dist', file)),
  ) && fs.readFileSync('dist/build.json', 'utf8') === stamp;

if (!isCurrent) {
  console.error('Building…');
  fs.rmSync(STAGE, { recursive: true, force: true });
  // Types are checked by `npm run lint`.
  execFileSync(process.execPath, [TSC, '--noCheck', '--outDir', STAGE], { stdio: 'inherit' });
  pruneDeclarations();
  fs.cpSync('src', STAGE, { recursive: true, filter: (file) => !file.endsWith('.ts') });
  const { bundleCli } = await import('./bundle-cli.js');
  await Promise.all([bundleWorkflows(), bundleCli(STAGE)]);
  fs.writeFileSync(path.join(STAGE, 'build.json'), stamp);
  fs.rmSync('dist', { recursive: true, force: true });
  fs.renameSync(STAGE, 'dist');
}
