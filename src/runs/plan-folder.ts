import fs from 'node:fs';
import path from 'node:path';
import slugify from '@sindresorhus/slugify';
import type { Repository } from '../git/repository.js';
import { digest } from '../storage/digest.js';
import { JsonFile, listFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { idWords } from '../text.js';

/** Text as part of a ref's or a file's name. The library's spelling can change, so nothing is found by it. */
export function slugOf(text: string, fallback: string): string {
  // The tables for other scripts take long to load.
  const options = { decamelize: false, transliterate: /[^\w .-]/.test(text) };
  return slugify(text, options).slice(0, 60).replace(/-$/, '') || fallback;
}

/** What identifies a plan within its repository: its path from the root, or its full path if it is outside. */
export function planPathIn(repository: Repository, file: string): string {
  const real = fs.existsSync(file) ? fs.realpathSync.native(file) : file;
  const relative = path.relative(repository.root, real);
  return relative.startsWith(`..${path.sep}`) ? real : relative;
}

/** What outlasts a plan's runs: which is the newest, the report, and the user's notes. */
export class PlanFolder {
  readonly slug: string;
  /** The workflow id that `kept run` uses. It also names the folder. */
  readonly id: string;
  readonly path: string;
  /** Where the report goes unless `reports` names a folder. */
  readonly report: string;
  readonly latest: JsonFile<{ run: string }>;
  /** Notes for the agents of tasks that have not landed. */
  readonly notes: JsonFile<[title: string, note: string][]>;

  /** The id of the commitment that a successful run delivers. */
  readonly checkIn: JsonFile<string>;

  constructor(home: Home, repository: Repository, planPath: string) {
    const { name } = path.parse(planPath);
    this.slug = slugOf(name, 'plan');
    this.id = `${idWords(name, 60) || 'plan'}-${digest(`${home.open().host}\n${repository.gitDir}\n${planPath}`, 8)}`;
    this.path = home.path('plans', this.id);
    this.report = path.join(this.path, `${this.slug}-report.md`);
    this.latest = latestIn(this.path);
    this.checkIn = new JsonFile(path.join(this.path, 'check-in.json'));
    this.notes = new JsonFile(path.join(this.path, 'notes.json'));
  }

  static latestRuns(home: Home): string[] {
    return listFolder(home.path('plans')).flatMap(
      (id) => latestIn(home.path('plans', id)).read()?.run ?? [],
    );
  }
}

function latestIn(folder: string): JsonFile<{ run: string }> {
  return new JsonFile(path.join(folder, 'latest.json'));
}
