// Bundles the command, which then loads a few files in place of a thousand.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';

/** Each of these takes long to load, and is loaded when one of its exports is first used. */
const LAZY = [
  '@sindresorhus/transliterate',
  '@temporalio/client',
  '@temporalio/common',
  'chrono-node/en',
  'cli-truncate',
  'cron-parser',
  'cronstrue',
  'log-update',
  'luxon',
  'standardwebhooks',
  'string-width',
  'wrap-ansi',
];

const require = createRequire(import.meta.url);
const fileOf = (name) => name.replace('@', '').replace('/', '-');

function standIn(name) {
  const load = `(loaded ??= require('./${fileOf(name)}.cjs'))`;
  const keys = Object.keys(require(name));
  if (keys.every((key) => ['default', '__esModule'].includes(key)))
    return `let loaded; export default (...args) => ${load}.default(...args);`;
  return `let loaded;
    for (const key of ${JSON.stringify(keys)})
      Object.defineProperty(exports, key, { enumerable: true, get: () => ${load}[key] });`;
}

const standIns = (names) => ({
  name: 'stand-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(${names.join('|')})$`) }, (request) => ({
      path: request.path,
      namespace: 'lazy',
    }));
    onResolve({ filter: /./, namespace: 'lazy' }, () => ({ external: true }));
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path: name }) => ({ contents: standIn(name) }));
  },
});

/** esbuild drops the exports that nothing uses, so those are never read. */
function builtInStandIn(name) {
  const exported = Object.keys(require(name)).map(
    (key, index) =>
      `const _${index} = /* @__PURE__ */ read('${key}'); export { _${index} as ${key} };`,
  );
  return `const builtIn = process.getBuiltinModule('${name}');
    const read = (key) => builtIn[key];
    export default builtIn;
    ${exported.join('\n')}`;
}

/** To import one of Node's own modules is to read all its exports, and so to load what they would load lazily. */
const requiredBuiltIns = {
  name: 'required-built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path: name, kind }) =>
      kind === 'import-statement' ? { path: name, namespace: 'built-in' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'built-in' }, ({ path: name }) => ({
      contents: builtInStandIn(name),
    }));
  },
};

/** `compiled` is the folder of the compiled source. */
export async function bundleCli(compiled) {
  const common = {
    outdir: path.join(compiled, 'bundle'),
    bundle: true,
    platform: 'node',
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    metafile: true,
  };
  const bundles = await Promise.all([
    build({
      ...common,
      entryPoints: [path.join(compiled, 'cli/main.js')],
      splitting: true,
      format: 'esm',
      plugins: [standIns(LAZY), requiredBuiltIns],
      // These load files of their own.
      external: ['@temporalio/testing', 'open'],
      // What the CommonJS packages expect.
      banner: {
        js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);",
      },
      define: { __filename: 'import.meta.filename' },
    }),
    build({
      ...common,
      entryPoints: LAZY.map((name) => ({ in: require.resolve(name), out: fileOf(name) })),
      outExtension: { '.js': '.cjs' },
      plugins: [standIns(['string-width'])],
    }),
  ]);
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  fs.writeFileSync(path.join(common.outdir, 'LICENSES.txt'), licencesOf(inputs));
}

function licencesOf(inputs) {
  const folders = inputs.flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  return [...new Set(folders)]
    .flatMap((folder) => [
      `\n# ${folder.split('node_modules/').at(-1)}\n`,
      ...fs
        .readdirSync(folder)
        .filter((name) => /^(?:licen[cs]e|notice)/i.test(name))
        .map((name) => fs.readFileSync(path.join(folder, name), 'utf8')),
    ])
    .join('\n');
}
