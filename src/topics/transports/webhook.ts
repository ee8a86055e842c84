// https://www.standardwebhooks.com
import { Webhook } from 'standardwebhooks';
import { webhookSecret } from '../../settings/secrets.js';
import type { TopicOf } from '../../settings/topics.js';
import { post } from '../post.js';
import type { Transport } from '../transport.js';

export const webhook: Transport<TopicOf<'webhook'>> = {
  pace: ({ url }) => ({ lane: url, gapMs: 0, atOnce: 64 }),

  async send({ url, secret }, { id, topic, kind, text, commitmentId = null }, home) {
    const body = JSON.stringify({ id, topic, kind, text, commitmentId });
    const key = secret ?? webhookSecret(home);
    const signer = new Webhook(key, key.startsWith('whsec_') ? undefined : { format: 'raw' });
    const now = new Date();
    const answer = await post(url, body, {
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': signer.sign(id, now, body),
    });
    if (answer.check().json['ok'] === false) throw answer.refusal();
  },
};
