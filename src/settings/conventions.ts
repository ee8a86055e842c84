/** A project's top folder as it is committed. */
export interface ProjectFiles {
  names: string[];
  read(name: string): Promise<string>;
}

export interface Conventions {
  setup: string | null;
  test: string | null;
}

const NODE_MANAGERS = [
  { lock: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile', test: 'pnpm test' },
  { lock: 'yarn.lock', setup: 'yarn install --frozen-lockfile', test: 'yarn test' },
  { lock: 'package-lock.json', setup: 'npm ci', test: 'npm test' },
  { lock: 'npm-shrinkwrap.json', setup: 'npm ci', test: 'npm test' },
];

/** The files that say what set-up installs. When one changes, set-up runs again. */
export const DEPENDENCY_FILES = [
  ...NODE_MANAGERS.map((manager) => manager.lock),
  ...[
    'package.json',
    'bun.lock',
    'bun.lockb',
    'uv.lock',
    'poetry.lock',
    'Pipfile.lock',
    'pyproject.toml',
  ],
  ...[
    'requirements*.txt',
    'Cargo.lock',
    'go.mod',
    'go.sum',
    'Gemfile.lock',
    'composer.lock',
    'mix.lock',
  ],
];

/** How a project of this kind is usually set up and tested. */
export async function inferConventions(files: ProjectFiles): Promise<Conventions> {
  const has = (name: string): boolean => files.names.includes(name);
  const found: Conventions[] = [];
  if (has('package.json')) found.push(await nodeConventions(files));
  if (has('uv.lock')) {
    const usesPytest = /^name = "pytest"/m.test(await files.read('uv.lock'));
    found.push({ setup: 'uv sync --locked', test: usesPytest ? 'uv run pytest' : null });
  }
  if (has('Cargo.toml')) found.push({ setup: null, test: 'cargo test' });
  if (has('go.mod')) found.push({ setup: null, test: 'go test ./...' });

  const all = (key: keyof Conventions): string | null =>
    found.flatMap((kind) => kind[key] ?? []).join(' && ') || null;
  const hasMakeTest = async (): Promise<boolean> =>
    has('Makefile') && /^test\s*:/m.test(await files.read('Makefile'));
  return { setup: all('setup'), test: all('test') ?? ((await hasMakeTest()) ? 'make test' : null) };
}

async function nodeConventions(files: ProjectFiles): Promise<Conventions> {
  const manifest = parseManifest(await files.read('package.json'));
  const manager = NODE_MANAGERS.find(({ lock }) => files.names.includes(lock));
  const hasDependencies =
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const script = manifest.scripts?.['test'];
  // `npm init` writes a test script that only fails.
  const hasTests = typeof script === 'string' && !script.includes('no test specified');
  return {
    setup: manager?.setup ?? (hasDependencies ? 'npm install --no-package-lock' : null),
    test: hasTests ? (manager?.test ?? 'npm test') : null,
  };
}

type Manifest = Partial<
  Record<'scripts' | 'dependencies' | 'devDependencies', Record<string, unknown>>
>;

/** A package.json that does not parse has no scripts. */
export function parseManifest(text: string): Manifest {
  try {
    return (JSON.parse(text.trim()) as Manifest | null) ?? {};
  } catch {
    return {};
  }
}
