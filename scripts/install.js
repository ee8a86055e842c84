// Installs a folder's dependencies, unless those in its node_modules came from this very lock file.
// Usage: node scripts/install.js FOLDER [npm's flags]
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';

const [folder, ...flags] = process.argv.slice(2);
process.chdir(folder);
const STAMP = 'node_modules/.kept-lock-hash';
const wanted = createHash('sha256').update(fs.readFileSync('package-lock.json')).digest('hex');

if (!fs.existsSync(STAMP) || fs.readFileSync(STAMP, 'utf8') !== wanted) {
  console.error('Installing dependencies…');
  const args = ['ci', '--prefix=.', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
  // An npm that runs this hands down its own flags, and its stdout may be a script's input.
  const own = ['--global=false', '--location=project', '--dry-run=false'];
  const { status } = spawnSync('npm', [...args, ...own, ...flags], { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  fs.writeFileSync(STAMP, wanted);
}
