// What an agent may do by default.
import fs from 'node:fs';
import path from 'node:path';

export const FORBIDDEN = ['git push', 'git stash', 'git merge', 'git worktree', 'gh pr', 'kept'];

/** All that a reviewer needs. */
export const READING = [
  ...['ls', 'cat', 'head', 'tail', 'wc', 'grep', 'diff', 'pwd'],
  ...['status', 'diff', 'log', 'show', 'ls-files', 'blame'].map((verb) => `git ${verb}`),
];

// git's own rm and mv cannot reach outside the worktree.
const EDITING = ['cd', 'echo', 'mkdir', 'git add', 'git rm', 'git mv', 'git restore', 'git commit'];

/** What a project that uses a tool needs of it. Publishing is not among it. */
const TOOLS: Record<string, string[]> = {
  npm: ['npm test', 'npm run', 'npm install', 'npm ci', 'npm ls', 'npx', 'node'],
  pnpm: ['pnpm test', 'pnpm run', 'pnpm install', 'pnpm add', 'pnpm exec', 'node'],
  yarn: ['yarn test', 'yarn run', 'yarn install', 'yarn add', 'node'],
  node: ['node'],
  uv: ['uv run', 'uv sync', 'uv add', 'uv lock'],
  pytest: ['pytest', 'python -m pytest', 'python3 -m pytest'],
  cargo: ['test', 'build', 'check', 'clippy', 'fmt', 'run', 'add'].map((verb) => `cargo ${verb}`),
  go: [
    'gofmt',
    ...['test', 'build', 'vet', 'run', 'mod', 'get', 'fmt'].map((verb) => `go ${verb}`),
  ],
};

/** The starts of the commands that an agent may run, given those that judge and set up its work. */
export function allowList(projectCommands: string[], extra: string[]): string[] {
  const own = projectCommands
    .flatMap((script) => script.split(/&&|\|\||[;|\n]/))
    .flatMap((command) => {
      const words = command
        .trim()
        .split(/\s+/)
        .filter((word) => !/^\w+=|^!$/.test(word));
      const [program = ''] = words;
      // Up to the first operand, so that `sh check.sh` does not allow every script.
      const start = words.slice(
        0,
        words.findIndex((word, index) => index > 0 && !word.startsWith('-')) + 1 || undefined,
      );
      const isPlain = program !== '' && start.every((word) => /^[\w./@:=+-]+$/.test(word));
      const asWritten =
        /^[^()*$`]+$/.test(command.trim()) && /^\w+=/.test(command.trim()) ? [command.trim()] : [];
      return [
        ...asWritten,
        ...(Object.hasOwn(TOOLS, program) ? (TOOLS[program] ?? []) : []),
        ...(isPlain ? [start.join(' ')] : []),
      ];
    });
  return [...new Set([...READING, ...EDITING, ...own, ...extra])];
}

const CACHES = [
  ...[
    '.npm',
    '.cargo/registry',
    '.cargo/git',
    'go/pkg',
    '.m2/repository',
    '.gradle/caches',
    '.yarn/berry',
    '.local/share/pnpm/store',
  ],
  ...['go-build', 'pip', 'uv', 'yarn', 'pnpm'].flatMap((tool) => [
    `.cache/${tool}`,
    `Library/Caches/${tool}`,
  ]),
];

/** The caches that build tools write to, which a sandbox would otherwise make fail. */
export function toolCaches(userHome: string | undefined): string[] {
  return userHome
    ? CACHES.map((cache) => path.join(userHome, cache)).filter((folder) => fs.existsSync(folder))
    : [];
}
