#!/usr/bin/env node
import { existsSync } from 'node:fs';
import module from 'node:module';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);
const needed = [
  'dist/build.json',
  'dist/bundle/main.js',
  'dist/worker.js',
  'dist/workflow-bundle.js',
];
const missing = needed.find((file) => !existsSync(new URL(file, root)));

if (Number.parseInt(process.versions.node) < 26) {
  console.error(`kept needs Node 26 or later, and ${process.execPath} is ${process.version}.`);
  // To Claude Code, a hook's 2 would mean "do not stop".
  process.exitCode = 1;
} else if (missing) {
  console.error(`kept is not built: ${fileURLToPath(new URL(missing, root))} is missing.`);
  console.error(`Build it with "npm run setup" in ${fileURLToPath(root)}`);
  process.exitCode = 2;
} else {
  module.enableCompileCache();
  await import('../dist/bundle/main.js');
}
