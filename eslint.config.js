import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Imports run one way: cli → client → (Temporal) → workflows → activities → modules.
const folders = (...names) => `(^|/)(${names.join('|')})/`;

/** What a workflow may load: code that is deterministic and needs nothing of Node's. */
const PURE = [
  'errors',
  'failures/rungs',
  'plan/schedule',
  'protocol/[a-z-]+',
  'reports/(markdown|wording)',
];

function restrict(files, ...patterns) {
  return { files, rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'dist.*', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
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
    regex: folders('cli', 'client', 'workflows', 'activities'),
    message: 'Modules import only other modules.',
  }),
  restrict(['src/activities/**'], {
    regex: folders('cli', 'client', 'workflows'),
    message: 'Activities import only modules.',
  }),
  restrict(['src/workflows/**'], {
    regex: `^(?!@temporalio/workflow$|\\.\\.?/[a-z-]+\\.js$|\\./run/|(\\.\\./)+(${PURE.join('|')})\\.js$)`,
    allowTypeImports: true,
    message: 'Workflows import only pure modules, and the types of activities.',
  }),
  restrict(['src/client/**'], {
    regex: folders('cli', 'workflows', 'activities'),
    message: 'The client reaches workflows through Temporal, by the names in protocol/.',
  }),
  restrict(['src/cli/**'], {
    regex: `^@temporalio/|${folders('workflows', 'activities', 'runs', 'git', 'embedded')}`,
    message: 'The command line is a thin face: put the operation in client/.',
  }),
);
