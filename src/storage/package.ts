// kept's own files. This module is two folders below the package's root, and so is the CLI's bundle.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

export function packageFile(name: string): string {
  return fileURLToPath(new URL(`../../${name}`, import.meta.url));
}

/** This build's name: the package's version and a hash of its source. */
export function buildName(): string {
  const stamp = fs.readFileSync(packageFile('dist/build.json'), 'utf8');
  return (JSON.parse(stamp) as { build: string }).build;
}

export const LAUNCHER = packageFile('bin/kept.js');
