// npm runs this for `npm install`, `npm link` and `npm pack` here, and to install from a git URL.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const { env } = process;
const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
const isFromGit = '_PACOTE_NO_PREPARE_' in env;

// npm would link the command to its temporary clone, and then delete the clone.
if (isGlobal && isFromGit && env.npm_config_install_links !== 'true') {
  console.error('To install kept globally from git, add --install-links to the same command.');
  process.exit(1);
}

// Not `npm run setup`, which would replace what npm has just installed.
if (!fs.existsSync('node_modules/@typescript/native')) {
  // With its scripts, that install would run this again.
  const args = ['scripts/install.js', '.', '--ignore-scripts'];
  execFileSync(process.execPath, args, { stdio: 'inherit' });
}
await import('./build.js');
