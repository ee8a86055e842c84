// The submodules of a worktree. `git submodule` would write to the user's settings and download each
// one again, so each is a small repository that borrows the objects of the checkout's own copy.
import fs from 'node:fs';
import path from 'node:path';
import { listFolder, makeFolder, removeFolder, unlessMissing } from '../storage/files.js';
import { Git } from './git.js';

export interface Submodule {
  /** From the top of the outermost worktree. */
  path: string;
  git: Git;
}

interface Entry {
  path: string;
  url: string;
  commit: string;
  isSkipped: boolean;
}

export const GITLINK = '160000';
const FETCH_IDLE_MS = 120_000;

export class Submodules {
  /** `checkout` is the user's. `unreachable` holds URLs that are not worth another try. */
  constructor(
    private readonly top: string,
    private readonly checkout: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly unreachable: Set<string>,
  ) {}

  /** Puts each at the commit that its parent records, and gives those that are there. */
  checkOut(): Promise<Submodule[]> {
    return this.walk('', async (entry, git, parent) => {
      if (!isRepository(git.folder) && !(await this.create(entry, git, parent))) return false;
      if (!(await has(git, entry.commit))) await fetch(git, entry.commit);
      unlessMissing(() => fs.rmSync(path.join(git.folder, '.git/index.lock')));
      await git.run(['checkout', '--quiet', '--force', '--detach', entry.commit, '--']);
      return true;
    });
  }

  /** Those that are there, as they are. */
  list(): Promise<Submodule[]> {
    return this.walk('', (_, git) => Promise.resolve(isRepository(git.folder)));
  }

  /** Whether a remote is known to have the commit that a submodule is on. */
  async isPublished({ path: name, git }: Submodule): Promise<boolean> {
    const args = [
      'for-each-ref',
      '--count=1',
      '--contains',
      await git.run(['rev-parse', 'HEAD']),
      'refs/remotes',
    ];
    const original = path.join(this.checkout, name);
    const copies = isRepository(original)
      ? [git, new Git(original, this.env, { isTop: true })]
      : [git];
    return (await Promise.all(copies.map((copy) => copy.attempt(args)))).some(
      ({ stdout }) => stdout !== '',
    );
  }

  private async walk(
    parent: string,
    visit: (entry: Entry, git: Git, parent: Git) => Promise<boolean>,
  ): Promise<Submodule[]> {
    const folder = path.join(this.top, parent);
    if (!fs.existsSync(path.join(folder, '.gitmodules'))) return [];
    const above = new Git(folder, this.env, { isTop: true });
    const found: Submodule[] = [];
    for (const entry of await entriesOf(above)) {
      const name = path.posix.join(parent, entry.path);
      const git = new Git(path.join(this.top, name), this.env, { isTop: true });
      if (await visit({ ...entry, path: name }, git, above))
        found.push({ path: name, git }, ...(await this.walk(name, visit)));
    }
    return found;
  }

  /** One that the user has not checked out either, and that cannot be fetched, stays empty. */
  private async create(entry: Entry, git: Git, parent: Git): Promise<boolean> {
    const original = path.join(this.checkout, entry.path);
    const isBorrowed = isRepository(original);
    if (!isBorrowed && (entry.isSkipped || this.unreachable.has(entry.url))) return false;

    // It is built aside, so that a crash leaves no half of one.
    const staged = new Git(makeFolder(`${this.top}.submodule`), this.env, { isTop: true });
    await removeFolder(path.join(staged.folder, '.git'));
    const format = entry.commit.length === 64 ? 'sha256' : 'sha1';
    await staged.run(['init', '--quiet', `--object-format=${format}`]);
    await staged.run(['remote', 'add', '--', 'origin', await this.resolve(entry.url, parent)]);
    await staged.run(['remote', 'set-url', '--push', 'origin', 'kept does not let an agent push']);
    try {
      if (isBorrowed) await this.borrow(original, staged);
      else await fetch(staged, entry.commit);
    } catch (error) {
      if (isBorrowed) throw error;
      this.unreachable.add(entry.url);
      return false;
    }
    fs.renameSync(path.join(staged.folder, '.git'), path.join(makeFolder(git.folder), '.git'));
    return true;
  }

  private async borrow(original: string, { folder }: Git): Promise<void> {
    const args = ['rev-parse', '--path-format=absolute', '--git-common-dir'];
    const source = await new Git(original, this.env, { isTop: true }).run(args);
    fs.writeFileSync(path.join(folder, '.git/objects/info/alternates'), `${source}/objects\n`);
    if (listFolder(source).includes('shallow'))
      fs.copyFileSync(path.join(source, 'shallow'), path.join(folder, '.git/shallow'));
  }

  /** A relative URL starts from the parent's own. */
  private async resolve(url: string, parent: Git): Promise<string> {
    if (!/^\.\.?\//.test(url)) return url;
    const base = (await parent.ask(['config', 'remote.origin.url'])).stdout || this.checkout;
    const [, host = '', folder = ''] = /^(\w+:\/\/[^/]*|[^/]*:)?(.*)$/s.exec(base) ?? [];
    return host + path.posix.join(folder, url);
  }
}

function isRepository(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.git'));
}

async function has(git: Git, commit: string): Promise<boolean> {
  return (await git.attempt(['cat-file', '-e', `${commit}^{commit}`])).code === 0;
}

async function fetch(git: Git, commit: string): Promise<void> {
  const patient = git.limitedTo(FETCH_IDLE_MS);
  await patient.run(['fetch', '--progress', 'origin']);
  if (!(await has(git, commit))) await patient.run(['fetch', '--progress', 'origin', commit]);
}

/** What `.gitmodules` lists and the index has a link for. */
async function entriesOf(git: Git): Promise<Entry[]> {
  const { stdout } = await git.attempt(['config', '--file', '.gitmodules', '--null', '--list']);
  const settings = new Map(stdout.split('\0').map((line) => line.split('\n') as [string, string]));
  const names = new Map(
    [...settings].flatMap(([key, value]) =>
      key.endsWith('.path') ? [[value, key.slice(0, -5)]] : [],
    ),
  );
  if (names.size === 0) return [];
  const pathspecs = [...names.keys()].map((name) => `:(literal)${name}`);
  return (await git.list(['ls-files', '--stage', '-z', '--', ...pathspecs])).flatMap((row) => {
    const [, mode, commit = '', file = ''] = /^(\d+) (\w+) 0\t(.*)$/s.exec(row) ?? [];
    const name = names.get(file);
    if (mode !== GITLINK || !name) return [];
    const url = settings.get(`${name}.url`) ?? '';
    return {
      path: file,
      url,
      commit,
      isSkipped: !url || settings.get(`${name}.update`) === 'none',
    };
  });
}
