import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

/** This build's name: the package's version and a hash of its source. */
export function buildName(): string {
  const stamp = fs.readFileSync(new URL('build.json', import.meta.url), 'utf8');
  return (JSON.parse(stamp) as { build: string }).build;
}

export const LAUNCHER = fileURLToPath(new URL('../bin/kept.js', import.meta.url));
