import { execFile } from 'node:child_process';
import type { TopicOf } from '../../settings/topics.js';
import { Inbox } from '../inbox.js';
import { shorten, type Transport } from '../transport.js';

/** A backlog is one notification, not a thousand. */
const DESKTOP_GAP_MS = 2000;
let lastShownAt = 0;

export const inbox: Transport<TopicOf<'inbox'>> = {
  pace: () => ({ lane: 'inbox', gapMs: 0, atOnce: 64 }),

  send({ desktop }, message, home) {
    new Inbox(home).add(message);
    if (desktop && Date.now() - lastShownAt > DESKTOP_GAP_MS) {
      lastShownAt = Date.now();
      showOnDesktop(shorten(message.text, (shown) => shown.length <= 600));
    }
    return Promise.resolve();
  },
};

/** The message is in the inbox whether or not there is a desktop, so a failure here is none of the send's. */
function showOnDesktop(text: string): void {
  const script = [
    'on run argv',
    'display notification (item 1 of argv) with title "kept"',
    'end run',
  ];
  // A notification's body is markup on Linux, and notify-send reads backslashes.
  const escaped = text.replace(
    /[&<>\\]/g,
    (mark) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[mark] ?? '\\\\',
  );
  const [program, args] =
    process.platform === 'darwin'
      ? ['osascript', [...script.flatMap((line) => ['-e', line]), '--', text]]
      : ['notify-send', ['--app-name=kept', '--', 'kept', escaped]];
  execFile(program, args, { timeout: 5000 }, () => undefined);
}
