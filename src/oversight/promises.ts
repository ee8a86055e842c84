// Which commitments exist, for the Stop hook, which may not start the service to ask. It holds no text.
import fs from 'node:fs';
import { readTail, sizeOf } from '../processes/log.js';
import type { Commitment } from '../protocol/commitment.js';
import { digest } from '../storage/digest.js';
import type { Home } from '../storage/home.js';

interface Note {
  id: string;
  isOpen: boolean;
  createdAt: number;
  dueAt: number;
  words: string[];
}

const BYTES_READ = 2 ** 20;
const COMMON =
  /^(?:will|back|that|this|with|have|next|then|from|about|your|week|\w+day|tomorrow|before|once)$/;

function wordsOf(text: string): string[] {
  const words =
    text
      .slice(0, 300)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{4,}/gu) ?? [];
  return words.filter((word) => !COMMON.test(word)).map((word) => digest(word.slice(0, 5), 4));
}

export class Promises {
  private readonly file: string;

  constructor(home: Home) {
    this.file = home.path('commitments.jsonl');
  }

  /** Temporal has the commitment whether or not this works. */
  note({ id, status, createdAt, checkInAt, text }: Commitment): void {
    const note: Note = {
      id,
      isOpen: status === 'pending',
      createdAt: Date.parse(createdAt),
      dueAt: Date.parse(checkInAt),
      words: wordsOf(text),
    };
    try {
      if (sizeOf(this.file) > 4 * BYTES_READ)
        fs.writeFileSync(this.file, readTail(this.file, BYTES_READ));
      fs.appendFileSync(this.file, `\n${JSON.stringify(note)}`, { mode: 0o600 });
    } catch {
      // At worst, the hook asks for this promise once too often.
    }
  }

  madeSince(time: number): boolean {
    return this.open().some(({ createdAt }) => createdAt >= time);
  }

  /** Whether one that is still to come due shares most of its words with this sentence, or the other way round. */
  covers(promise: string): boolean {
    const said = new Set(wordsOf(promise));
    return this.open().some(({ dueAt, words }) => {
      const shared = new Set(words.filter((word) => said.has(word))).size;
      return (
        dueAt > Date.now() && shared > 0 && shared * 2 > Math.min(said.size, new Set(words).size)
      );
    });
  }

  private open(): Note[] {
    // The first line is empty, or cut.
    const notes = readTail(this.file, BYTES_READ)
      .split('\n')
      .slice(1)
      .filter((line) => line.endsWith('}'))
      .map((line) => JSON.parse(line) as Note);
    return [...new Map(notes.map((note) => [note.id, note])).values()].filter(
      ({ isOpen }) => isOpen,
    );
  }
}
