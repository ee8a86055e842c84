// The `kept.yaml` that `kept init` writes.
import { stringify } from 'yaml';
import type { Conventions } from './conventions.js';
import { describeKey, type ProjectSettings } from './project.js';

export const SCHEMA_FILE = '.kept/schema.json';

/** What was inferred is set. The rest is commented out, with its default or an example. */
export function starterSettings({ setup, test }: Conventions, ignoredFiles: string[]): string {
  const entries: [key: keyof ProjectSettings, value: unknown, isSet?: boolean][] = [
    ['gates', [test ?? 'make test'], test !== null],
    ['setup', setup ?? 'make deps', setup !== null],
    // Agents can read what is copied, so that is the user's choice to make.
    ['copy', ignoredFiles.length > 0 ? ignoredFiles : ['.env']],
    ['protect', ['test/snapshots/**']],
    ['agent', 'claude'],
    ['fallback', 'codex'],
    ['parallel', 4],
    ['permissions', { allow: ['docker compose'] }],
    ['budgetUsd', 20],
    ['review', true],
    ['infraPatterns', ['the licence server is down']],
    ['retry', { infra: ['5s', '30s', '2m', '10m', '30m'], fixes: 2 }],
    ['timeouts', { agent: '60m', idle: '15m', gate: '30m' }],
    ['topic', 'inbox'],
    ['reports', 'docs/reports'],
  ];
  const blocks = entries.map(([key, value, isSet]) => {
    const yaml = stringify({ [key]: value }, { lineWidth: 0 }).trimEnd();
    return `# ${describeKey(key)}\n${isSet ? yaml : yaml.replace(/^/gm, '# ')}\n`;
  });
  return [`# yaml-language-server: $schema=${SCHEMA_FILE}\n`, ...blocks].join('\n');
}
