import fs from 'node:fs';
import path from 'node:path';
import { JsonFile, listFolder, makeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import type { Message } from './transport.js';

export interface InboxMessage extends Message {
  at: string;
  isNew: boolean;
}

/** The messages of the built-in topic. As in a maildir, reading one moves it from `new` to `read`. */
export class Inbox {
  private readonly fresh: string;
  readonly read: string;

  constructor(home: Home) {
    this.fresh = home.path('inbox', 'new');
    this.read = home.path('inbox', 'read');
  }

  add(message: Message): void {
    const name = `${message.id}.json`;
    if (!fs.existsSync(path.join(this.read, name)))
      new JsonFile(path.join(this.fresh, name)).write({ ...message, at: new Date().toISOString() });
  }

  countNew(): number {
    return namesIn(this.fresh).length;
  }

  /** Oldest first. The new ones are new no longer. */
  take(): InboxMessage[] {
    const load = (folder: string): InboxMessage[] =>
      namesIn(folder).flatMap((name) => {
        const message = new JsonFile<InboxMessage>(path.join(folder, name)).read();
        return message ? { ...message, isNew: folder === this.fresh } : [];
      });
    const messages = [...load(this.read), ...load(this.fresh)];
    for (const { id } of messages.filter(({ isNew }) => isNew)) {
      const from = path.join(this.fresh, `${id}.json`);
      if (fs.existsSync(from)) fs.renameSync(from, path.join(makeFolder(this.read), `${id}.json`));
    }
    return messages.sort((a, b) => a.at.localeCompare(b.at));
  }
}

function namesIn(folder: string): string[] {
  return listFolder(folder).filter((name) => name.endsWith('.json'));
}
