import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from '../errors.js';

/** Runs a read, and gives `undefined` where its file or folder does not exist. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function readText(file: string): string | undefined {
  return unlessMissing(() => fs.readFileSync(file, 'utf8'));
}

export function listFolder(folder: string): string[] {
  return unlessMissing(() => fs.readdirSync(folder)) ?? [];
}

export function makeFolder(folder: string): string {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export async function removeFolder(folder: string): Promise<void> {
  await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** A private JSON file that kept wrote itself. A reader sees all of a write or none of it. */
export class JsonFile<T> {
  constructor(readonly path: string) {}

  read(): T | undefined {
    const text = readText(this.path);
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  write(value: T): void {
    makeFolder(path.dirname(this.path));
    writeFileAtomic.sync(this.path, JSON.stringify(value), { mode: 0o600 });
  }

  remove(): void {
    fs.rmSync(this.path, { force: true });
  }

  /** The stored value, made first if there is none. This is what makes a step safe to repeat. */
  async once(make: () => Promise<T>): Promise<T> {
    const stored = this.read();
    if (stored !== undefined) return stored;
    const made = await make();
    this.write(made);
    return made;
  }
}

/** Removes a folder's entries that have not changed for so many days. */
export async function removeOlderThan(folder: string, days: number, only = /./): Promise<void> {
  for (const name of listFolder(folder).filter((entry) => only.test(entry))) {
    const stat = await fs.promises.stat(path.join(folder, name)).catch(() => undefined);
    if (stat && Date.now() - stat.mtimeMs > days * 86_400_000)
      await removeFolder(path.join(folder, name));
  }
}
