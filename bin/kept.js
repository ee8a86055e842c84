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

if (missing) {
  console.error(`kept is not built: ${fileURLToPath(new URL(missing, root))} is missing.`);
  console.error(`Build it with "npm run setup" in ${fileURLToPath(root)}`);
  process.exitCode = 2;
} else {
  // Node has this from version 22.
  module.enableCompileCache?.();
  await import('../dist/bundle/main.js');
}
