// https://core.telegram.org/bots/api#sendmessage
import type { TopicOf } from '../../settings/topics.js';
import { post, type Answer } from '../post.js';
import { shorten, type Transport } from '../transport.js';

/** Telegram finds mentions and commands in plain text too. A word joiner hides them from it. */
function asText(text: string): string {
  return text.replace(
    /(?<![\p{L}\p{N}])@(?=\w)|(?<![\p{L}\p{N}/])\/(?=\w+(?![\w/]))/gu,
    '$&\u2060',
  );
}

export const telegram: Transport<TopicOf<'telegram'>> = {
  // One message a second in a chat, and twenty a minute in a group, whose id is negative.
  pace: ({ api, chat }) => ({
    lane: `${api} ${chat}`,
    gapMs: /^\d/.test(chat) ? 1000 : 3000,
    atOnce: 1,
  }),

  async send({ api, token, chat, thread }, { text }) {
    const sendTo = (chatId: string | number): Promise<Answer> =>
      post(`${api.replace(/\/$/, '')}/bot${token}/sendMessage`, {
        chat_id: chatId,
        // The General topic of a forum has the id 1, which the API refuses.
        ...(thread && thread !== '1' && { message_thread_id: Number(thread) }),
        text: shorten(asText(text), (shown) => shown.length <= 4096),
        link_preview_options: { is_disabled: true },
      });
    const parametersOf = ({
      json,
    }: Answer): { migrate_to_chat_id?: number; retry_after?: number } => json['parameters'] ?? {};

    let answer = await sendTo(chat);
    // A group that has become a supergroup has a new id.
    const movedTo = parametersOf(answer).migrate_to_chat_id;
    if (movedTo) answer = await sendTo(movedTo);
    if (answer.check(parametersOf(answer).retry_after).json['ok'] !== true) throw answer.refusal();
  },
};
