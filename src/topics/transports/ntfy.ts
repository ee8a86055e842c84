// https://docs.ntfy.sh/publish/
import type { TopicOf } from '../../settings/topics.js';
import { post } from '../post.js';
import { shorten, type Transport } from '../transport.js';

export const ntfy: Transport<TopicOf<'ntfy'>> = {
  // By default a server gives each visitor 60 requests, and one more every five seconds.
  pace: ({ url }) => ({ lane: new URL(url).origin, gapMs: 5000, burst: 50, atOnce: 4 }),

  async send({ url, token }, { id, kind, text }) {
    // A longer body would become an attachment.
    const body = shorten(text, (shown) => Buffer.byteLength(shown) < 4096);
    const answer = await post(url, body, {
      'content-type': 'text/plain; charset=utf-8',
      'x-title': `kept: ${kind}`,
      // A repeat replaces the first notification.
      'x-sequence-id': id,
      ...(token && { authorization: `Bearer ${token}` }),
    });
    if (answer.check().json['event'] !== 'message') throw answer.refusal();
  },
};
