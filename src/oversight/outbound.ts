// The check on free text that is about to leave for a topic.
import * as z from 'zod';
import { BadInput } from '../errors.js';
import { knownSecrets } from '../settings/secrets.js';
import { digest } from '../storage/digest.js';
import { JsonFile } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { oneLine } from '../text.js';
import { locateCredential } from './credentials.js';
import { Meter } from './meter.js';

const ADVISORIES = {
  'internal-path': {
    what: 'a path on this machine',
    pattern:
      /(?:(?<![\w.:/-])|\bfile:\/\/)(?:~|\/(?:home|Users|root|tmp|var|etc|opt|srv|mnt|private))\/[\w.-]/,
  },
  'internal-id': {
    what: 'an id that means nothing to a reader',
    pattern:
      /(?<![/=\w])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\bmsg_[0-9a-f]{24}\b|\brefs\/kept\//i,
  },
  'internal-address': {
    what: 'an address that only this network can reach',
    pattern:
      /\/\/localhost\b|\blocalhost:\d|(?<![\w.])(?:(?:127|10)\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}\b/,
  },
};

type Advisory = keyof typeof ADVISORIES;
const RULES = Object.keys(ADVISORIES) as Advisory[];

export const acknowledgement = z.strictObject({
  rule: z.enum(RULES),
  reason: z.string().trim().min(1, 'expected why the reader needs it').max(500),
});

export type Acknowledgement = z.output<typeof acknowledgement>;

/** The message was not sent. */
export class NotSent extends BadInput {
  constructor(
    message: string,
    readonly rules: (Advisory | 'credential')[],
  ) {
    super(message, { field: 'text' });
  }
}

/** Throws unless the text may go. An advisory can be acknowledged only once it has been given for this very text. */
export function checkOutbound(home: Home, text: string, acknowledgements: Acknowledgement[]): void {
  const meter = new Meter(home);
  const credential = locateCredential(text, knownSecrets(home));
  if (credential) {
    meter.record('outbound-check', 'held', { text, findings: 1 });
    throw new NotSent(
      `The message is held: it seems to contain a credential, on line ${credential.line}: “${oneLine(credential.excerpt)}”.\nTake that out. This check has no override.`,
      ['credential'],
    );
  }

  const found = RULES.filter(
    (rule) =>
      ADVISORIES[rule].pattern.test(text) || (rule === 'internal-path' && text.includes(home.root)),
  );
  const given = new JsonFile<true>(home.path('advisories', `${digest(text, 32)}.json`));
  const open = found.filter(
    (rule) => !given.read() || !acknowledgements.some((one) => one.rule === rule),
  );
  const reasons = acknowledgements.map(({ reason }) => reason).join('\n');
  meter.record(
    'outbound-check',
    open.length > 0 ? 'advisory' : found.length > 0 ? 'acknowledged' : 'passed',
    { text, reasons, findings: found.length },
  );
  if (open.length === 0) return;

  given.write(true);
  throw new NotSent(
    `The message is not sent yet. It has ${open.map((rule) => `${ADVISORIES[rule].what} (${rule})`).join(', and ')}.\n` +
      'Reword it, or send the same text again and acknowledge each rule, with a reason (--ack RULE=REASON).',
    open,
  );
}
