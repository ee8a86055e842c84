import { BadInput, messageOf } from '../errors.js';
import { maskCredentials } from '../oversight/credentials.js';
import { knownSecrets } from '../settings/secrets.js';
import type { Topic, TopicOf } from '../settings/topics.js';
import { expand, namesIn, readVariables } from '../settings/variables.js';
import type { Home } from '../storage/home.js';
import { oneLine, printable } from '../text.js';
import { basicLogin } from './post.js';
import { MustWait, type Message, type Pace, type Transport } from './transport.js';
import { command } from './transports/command.js';
import { discord } from './transports/discord.js';
import { inbox } from './transports/inbox.js';
import { ntfy } from './transports/ntfy.js';
import { slack } from './transports/slack.js';
import { telegram } from './transports/telegram.js';
import { webhook } from './transports/webhook.js';

const TRANSPORTS: { [Type in Topic['type']]: Transport<TopicOf<Type>> } = {
  telegram,
  slack,
  discord,
  ntfy,
  webhook,
  command,
  inbox,
};

/** Shorter values would mask ordinary words. */
const MIN_SECRET = 6;

/** A topic with its variables filled in. No error that leaves it holds one of its secrets. */
export class OpenTopic {
  readonly settings: Topic;
  private readonly transport: Transport<Topic>;
  private readonly secrets: string[];

  /** Throws `BadInput` if there is no such topic, or if it could not send as it is set. */
  constructor(
    private readonly home: Home,
    topics: Map<string, Topic>,
    readonly name: string,
  ) {
    const written = topics.get(name);
    const file = home.path('config.yaml');
    if (!written) {
      throw new BadInput(
        `There is no topic "${oneLine(name).slice(0, 80)}". The topics are: ${[...topics.keys()].join(', ')}.\nAdd it to ${file}`,
      );
    }
    const names = namesIn(JSON.stringify(written));
    const variables = names.length > 0 ? readVariables(home) : {};
    const entries = Object.entries(written).map(([key, value]): [string, unknown] => {
      if (typeof value !== 'string' || key === 'command') return [key, value];
      try {
        const filled = expand(value, variables, home).trim();
        if ((key === 'url' || key === 'api') && !(URL.canParse(filled) && /^https?:/i.test(filled)))
          throw new Error('this is not an http or https URL.');
        return [key, filled];
      } catch (cause) {
        throw new BadInput(`${file}: topics.${name}.${key}: ${messageOf(cause)}`, { cause });
      }
    });
    this.settings = Object.fromEntries(entries) as Topic;
    this.transport = TRANSPORTS[written.type];
    this.secrets = [...secretsIn(this.settings), ...names.map((used) => variables[used] ?? '')]
      .flatMap((secret) => [secret, encodeURIComponent(secret)])
      .filter((secret) => secret.length >= MIN_SECRET)
      .sort((a, b) => b.length - a.length);
  }

  get pace(): Pace {
    const pace = this.transport.pace(this.settings);
    return { ...pace, lane: `${this.settings.type} ${pace.lane}` };
  }

  async send(message: Message): Promise<void> {
    try {
      await this.transport.send(
        this.settings,
        { ...message, text: maskCredentials(printable(message.text), knownSecrets(this.home)) },
        this.home,
      );
    } catch (error) {
      const masked = this.secrets.reduce(
        (text, secret) => text.replaceAll(secret, '***'),
        messageOf(error),
      );
      const reason = oneLine(masked).slice(0, 300);
      // No cause is kept, since it may hold the URL.
      throw error instanceof MustWait ? new MustWait(reason, error.waitMs) : new Error(reason);
    }
  }
}

/** Any part of a URL after its host can be the credential. */
function secretsIn(topic: Topic): string[] {
  const {
    token = '',
    secret = '',
    url,
  } = topic as { token?: string; secret?: string; url?: string };
  if (!url) return [token, secret];
  const { password, pathname, searchParams } = new URL(url);
  const steps = pathname.split('/').filter((step) => step.length >= 12);
  return [
    token,
    secret,
    url,
    password,
    basicLogin(new URL(url)),
    pathname,
    ...steps,
    ...searchParams.values(),
  ];
}
