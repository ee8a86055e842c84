/** A project's top folder as it is committed. */
export interface ProjectFiles {
  names: string[];
  read(name: string): Promise<string>;
  /** Whether a package in some folder of it has tests. */
  hasNestedTestScript?(): Promise<boolean>;
}

export interface Conventions {
  setup: string | null;
  test: string | null;
}

/** `npm init` writes a test script that only says this and fails. */
export const NO_TESTS = 'no test specified';

interface NodeManager {
  name: string;
  locks: string[];
  /** With a lock file, and without one. */
  setup: [string, string];
  test: string;
  testWorkspaces: string;
}

const NPM: NodeManager = {
  name: 'npm',
  locks: ['package-lock.json', 'npm-shrinkwrap.json'],
  setup: ['npm ci', 'npm install --no-package-lock'],
  test: 'npm test',
  testWorkspaces: 'npm test --workspaces --if-present',
};

const YARN: NodeManager = {
  name: 'yarn',
  locks: ['yarn.lock'],
  setup: ['yarn install --frozen-lockfile', 'yarn install --no-lockfile'],
  test: 'yarn test',
  // Yarn 1's own `workspaces run` fails at a package that has no tests.
  testWorkspaces: NPM.testWorkspaces,
};

const YARN_BERRY: NodeManager = {
  ...YARN,
  setup: ['yarn install --immutable', 'yarn install'],
  testWorkspaces: 'yarn workspaces foreach --all run test',
};

const NODE_MANAGERS: NodeManager[] = [
  {
    name: 'pnpm',
    locks: ['pnpm-lock.yaml'],
    setup: ['pnpm install --frozen-lockfile', 'pnpm install --no-lockfile'],
    test: 'pnpm test',
    testWorkspaces: 'pnpm --recursive test',
  },
  YARN,
  NPM,
  {
    name: 'bun',
    locks: ['bun.lock', 'bun.lockb'],
    setup: ['bun install --frozen-lockfile', 'bun install --no-save'],
    test: 'bun run test',
    testWorkspaces: "bun run --filter '*' test",
  },
];

/** The files that say what set-up installs. When one changes, set-up runs again. */
export const DEPENDENCY_FILES = [
  ...NODE_MANAGERS.flatMap((manager) => manager.locks),
  ...['package.json', 'uv.lock', 'poetry.lock', 'Pipfile.lock', 'pyproject.toml'],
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
  if (has('Cargo.toml')) {
    // At the root of a workspace, plain `cargo test` can leave its members out.
    const isWorkspace = /^\[workspace\]/m.test(await files.read('Cargo.toml'));
    found.push({ setup: null, test: isWorkspace ? 'cargo test --workspace' : 'cargo test' });
  }
  if (has('go.mod')) found.push({ setup: null, test: 'go test ./...' });

  const all = (key: keyof Conventions): string | null =>
    found.flatMap((kind) => kind[key] ?? []).join(' && ') || null;
  return { setup: all('setup'), test: all('test') ?? (await makeTest(files)) };
}

async function makeTest(files: ProjectFiles): Promise<string | null> {
  const name = ['GNUmakefile', 'makefile', 'Makefile'].find((file) => files.names.includes(file));
  const rules = name ? await files.read(name) : '';
  const target = ['test', 'check'].find((word) =>
    new RegExp(`^(?:[\\w-]+ )*${word}(?: [\\w-]+)* *:(?!:?=)`, 'm').test(rules),
  );
  return target ? `make ${target}` : null;
}

async function nodeConventions(files: ProjectFiles): Promise<Conventions> {
  const has = (name: string): boolean => files.names.includes(name);
  const manifest = parseManifest(await files.read('package.json'));
  const declared = typeof manifest.packageManager === 'string' ? manifest.packageManager : '';
  let manager =
    NODE_MANAGERS.find(({ name }) => declared.startsWith(`${name}@`)) ??
    NODE_MANAGERS.find(({ locks }) => locks.some(has)) ??
    NPM;
  if (manager === YARN && (has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared)))
    manager = YARN_BERRY;

  const hasWorkspaces = manifest.workspaces !== undefined || has('pnpm-workspace.yaml');
  const hasDependencies =
    hasWorkspaces ||
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const setup = manager.locks.some(has)
    ? manager.setup[0]
    : hasDependencies
      ? manager.setup[1]
      : null;
  const script = manifest.scripts?.['test'];
  if (typeof script === 'string' && !script.includes(NO_TESTS))
    return { setup, test: manager.test };
  return {
    setup,
    test: hasWorkspaces && (await files.hasNestedTestScript?.()) ? manager.testWorkspaces : null,
  };
}

type Manifest = Partial<
  Record<'scripts' | 'dependencies' | 'devDependencies', Record<string, unknown>> &
    Record<'packageManager' | 'workspaces', unknown>
>;

/** A package.json that does not parse has no scripts. */
export function parseManifest(text: string): Manifest {
  try {
    return (JSON.parse(text.trim()) as Manifest | null) ?? {};
  } catch {
    return {};
  }
}
