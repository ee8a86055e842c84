// https://docs.slack.dev/reference/methods/chat.postMessage
import type { TopicOf } from '../../settings/topics.js';
import { post } from '../post.js';
import { MustWait, shorten, type Transport } from '../transport.js';

/** Slack's mentions and links are all in angle brackets. */
function asText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export const slack: Transport<TopicOf<'slack'>> = {
  pace: ({ api, channel }) => ({ lane: `${api} ${channel}`, gapMs: 1000, atOnce: 1 }),

  async send({ api, token, channel, thread }, { text }) {
    const body = {
      channel,
      thread_ts: thread,
      text: asText(shorten(text, (shown) => asText(shown).length <= 40_000)),
      mrkdwn: false,
      parse: 'none',
      unfurl_links: false,
      unfurl_media: false,
    };
    const answer = await post(`${api.replace(/\/$/, '')}/chat.postMessage`, body, {
      authorization: `Bearer ${token}`,
    });
    const { ok, error } = answer.check().json;
    if (error === 'ratelimited' || error === 'rate_limited')
      throw new MustWait('Slack says to wait', 5000);
    if (ok !== true) throw answer.refusal();
  },
};
