// https://discord.com/developers/docs/resources/webhook#execute-webhook
import type { TopicOf } from '../../settings/topics.js';
import { post } from '../post.js';
import { shorten, type Transport } from '../transport.js';

const SUPPRESS_EMBEDS = 4;

function asText(text: string): string {
  return text.replace(/[\\*_~|`[\]<>@]|(?<=^ *)[#-]|(?<=^ *\d+)\./gm, '\\$&');
}

export const discord: Transport<TopicOf<'discord'>> = {
  // A channel takes thirty webhook messages a minute.
  pace: ({ url }) => ({ lane: url.split('?')[0] ?? url, gapMs: 2000, burst: 3, atOnce: 1 }),

  async send({ url, thread }, { text }) {
    const target = new URL(url);
    // Without this, a message that Discord fails to store gives no error.
    target.searchParams.set('wait', 'true');
    if (thread) target.searchParams.set('thread_id', thread);
    const answer = await post(target, {
      content: asText(shorten(text, (shown) => asText(shown).length <= 2000)),
      allowed_mentions: { parse: [] },
      flags: SUPPRESS_EMBEDS,
    });
    if (!answer.check(answer.json['retry_after']).json['id']) throw answer.refusal();
  },
};
