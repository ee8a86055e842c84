import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FACES = ['cli', 'http', 'mcp'];

// Imports run one way: faces → client → (Temporal) → workflows → activities → modules.
const folders = (...names) => `(^|/)(${names.join('|')})/`;

/** What a workflow may load: code that is deterministic and needs nothing of Node's. */
const PURE = [
  'errors',
  'failures/rungs',
  'plan/schedule',
  'protocol/[a-z-]+',
  'reports/(commitment-state|markdown|wording)',
];

function restrict(files, ...patterns) {
  return { files, rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'dist.*', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.jest },
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ExpressionStatement > [callee.object.name=fc][callee.property.name=assert]',
          message: 'Await it, or the test cannot fail.',
        },
      ],
    },
  },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
    },
  },
  restrict(['src/*/**/*.ts'], {
    regex: folders(...FACES, 'client', 'workflows', 'activities'),
    message: 'Modules import only other modules.',
  }),
  restrict(['src/worker/**'], {
    regex: folders('cli', 'mcp', 'workflows'),
    message: 'The worker has its workflows from their bundle, and serves only HTTP.',
  }),
  restrict(['src/activities/**'], {
    regex: folders(...FACES, 'client', 'workflows'),
    message: 'Activities import only modules.',
  }),
  restrict(['src/workflows/**'], {
    regex: `^(?!@temporalio/workflow$|\\.\\.?/[a-z-]+\\.js$|\\./(run|commitment)/|(\\.\\./)+(${PURE.join('|')})\\.js$)`,
    allowTypeImports: true,
    message: 'Workflows import only pure modules, and the types of activities.',
  }),
  {
    files: ['src/workflows/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...['[kind!=const]', ' > [init.type=NewExpression]'].map((state) => ({
          selector: `:matches(Program, ExportNamedDeclaration) > VariableDeclaration${state}`,
          message: 'All workflows share one copy of a module, so it may hold no state.',
        })),
      ],
    },
  },
  restrict(['src/client/**'], {
    regex: folders(...FACES, 'workflows', 'activities'),
    message: 'The client reaches workflows through Temporal, by the names in protocol/.',
  }),
  restrict(
    FACES.map((face) => `src/${face}/**`),
    {
      regex: `^@temporalio/|${folders('workflows', 'activities', 'runs', 'git', 'embedded')}`,
      message: 'A face is thin: put the operation in client/.',
    },
  ),
);
