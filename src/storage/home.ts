import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BadInput, messageOf } from '../errors.js';
import { JsonFile, makeFolder, unlessMissing } from './files.js';

/** The version of everything under KEPT_HOME. Raise it together with a migration. */
const FORMAT = 1;

interface HomeRecord {
  format: number;
  /** The host name at first use. A laptop's name can change, and its runs must not lose their queue. */
  host: string;
}

/** KEPT_HOME: the user's settings and all of kept's state. */
export class Home {
  private readonly given: string;
  private real: string | undefined;

  constructor(folder?: string) {
    this.given = path.resolve(
      folder || process.env['KEPT_HOME'] || path.join(os.homedir(), '.kept'),
    );
  }

  /** The real path, since git records worktrees by theirs. */
  get root(): string {
    this.real ??= unlessMissing(() => fs.realpathSync.native(this.given));
    return this.real ?? this.given;
  }

  path(...parts: string[]): string {
    return path.join(this.root, ...parts);
  }

  exists(): boolean {
    return fs.existsSync(this.path('home.json'));
  }

  /** Creates the home if need be, and refuses one that a later release has written. */
  open(): HomeRecord {
    const file = new JsonFile<HomeRecord>(this.path('home.json'));
    const record = file.read() ?? this.create(file);
    if (record.format > FORMAT) {
      throw new BadInput(
        `${this.root} was written by a newer kept (format ${record.format}; this one reads ${FORMAT}).\n` +
          'Upgrade kept, or point KEPT_HOME at another folder.',
      );
    }
    return record;
  }

  private create(file: JsonFile<HomeRecord>): HomeRecord {
    const record = { format: FORMAT, host: os.hostname() };
    try {
      fs.chmodSync(makeFolder(this.given), 0o700);
      file.write(record);
    } catch (cause) {
      const remedy = 'Point KEPT_HOME at a folder that you can write to.';
      throw new BadInput(`Cannot use ${this.given}: ${messageOf(cause)}\n${remedy}`, { cause });
    }
    return record;
  }
}
