import fs from 'node:fs';
import path from 'node:path';
import { BadInput } from '../errors.js';
import { Git } from '../git/git.js';
import { requireRepository } from '../git/repository.js';
import { conventionsOf } from '../runs/project.js';
import { PROJECT_FILE, projectJsonSchema } from '../settings/project.js';
import { SCHEMA_FILE, starterSettings } from '../settings/starter.js';
import { Caller, type KeptOptions } from './options.js';

export interface Initialised {
  file: string;
  /** The JSON Schema that the file names for editors. */
  schema: string;
  setup: string | null;
  gates: string[];
}

/** Writes a commented `kept.yaml` for the repository at `cwd`. It needs no service. */
export async function initProject({
  force = false,
  ...options
}: KeptOptions & { force?: boolean } = {}): Promise<Initialised> {
  const caller = new Caller(options);
  const { root } = await requireRepository(caller.resolve('.'), caller.env);
  const [file, schema] = [path.join(root, PROJECT_FILE), path.join(root, SCHEMA_FILE)];
  if (fs.existsSync(file) && !force)
    throw new BadInput(`${file} exists already.\nEdit it, or replace it with: kept init --force`);

  const git = new Git(root, caller.env);
  const [{ setup, test }, secrets] = await Promise.all([
    conventionsOf(git),
    git.list([
      'ls-files',
      '-z',
      '--others',
      '--ignored',
      '--exclude-standard',
      '--',
      ':(glob).env*',
    ]),
  ]);
  fs.mkdirSync(path.dirname(schema), { recursive: true });
  fs.writeFileSync(schema, `${JSON.stringify(projectJsonSchema(), null, 2)}\n`);
  fs.writeFileSync(file, starterSettings({ setup, test }, secrets));
  return { file, schema, setup, gates: test ? [test] : [] };
}
