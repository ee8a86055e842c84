import os from 'node:os';
import { unescape } from 'node:querystring';
import { hasCode, messageOf } from '../errors.js';
import { MustWait } from './transport.js';

export const SEND_TIMEOUT_MS = 15_000;
const MAX_ANSWER_BYTES = 256 * 1024;
const DEFAULT_WAIT_MS = 5000;

export class Answer {
  /** The body if it is a JSON object, and otherwise empty. */
  readonly json: Record<string, unknown> = {};

  constructor(
    readonly response: Response,
    private readonly text: string,
  ) {
    try {
      Object.assign(this.json, JSON.parse(text));
    } catch {
      // An error page, or a receiver that answers in words.
    }
  }

  /** Throws unless the status is 2xx. `waitSeconds` is a wait that the body asks for. */
  check(waitSeconds?: unknown): this {
    const { ok, status, headers } = this.response;
    if (ok) return this;
    const header = headers.get('retry-after')?.trim() ?? '';
    const asked = [
      Number(waitSeconds) * 1000,
      /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now(),
    ].filter((ms) => !Number.isNaN(ms));
    if (status === 429 || (status === 503 && asked.length > 0))
      throw new MustWait(
        `HTTP ${status}: the service says to wait`,
        asked.length > 0 ? Math.max(0, ...asked) : DEFAULT_WAIT_MS,
      );
    throw this.refusal();
  }

  refusal(): Error {
    const { description, error, message } = this.json;
    const reason = [description, error, message, this.text].find(
      (value) => typeof value === 'string',
    );
    return new Error(`HTTP ${this.response.status}${reason ? `: ${reason}` : ''}`);
  }
}

/** A URL's user and password as a header has them, since fetch takes no such URL. */
export function basicLogin({ username, password }: URL): string {
  return username || password
    ? Buffer.from(unescape(`${username}:${password}`)).toString('base64')
    : '';
}

/** A body that is no string goes as JSON. Redirects are not followed: they would carry the token along. */
export async function post(
  url: string | URL,
  body: string | object,
  headers: Record<string, string> = {},
): Promise<Answer> {
  const target = new URL(url);
  const login = basicLogin(target);
  target.username = target.password = '';
  try {
    const response = await fetch(target, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
      headers: {
        'content-type': 'application/json; charset=utf-8',
        'user-agent': 'kept',
        ...(login && { authorization: `Basic ${login}` }),
        ...headers,
      },
      redirect: 'manual',
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    });
    return new Answer(response, await startOf(response));
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    if (isOffline(cause)) throw new MustWait(`There is no network (${messageOf(cause)})`);
    const reason =
      (error as Error).name === 'TimeoutError'
        ? `no answer in ${SEND_TIMEOUT_MS / 1000} s`
        : messageOf(cause) || String((cause as { code?: string }).code);
    throw new Error(`Could not reach ${target.host}: ${reason}`, { cause: error });
  }
}

/** The status has been given by now, and a body that is endless or breaks off does not take it back. */
async function startOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_ANSWER_BYTES) break;
    }
  } catch {
    // What came is all there is.
  }
  return Buffer.concat(chunks).toString();
}

export function isOffline(error: unknown): boolean {
  if (hasCode(error, 'ENETUNREACH', 'ENETDOWN', 'EAI_AGAIN')) return true;
  // macOS gives the same answer for a mistyped name as for no network.
  const addresses = (): os.NetworkInterfaceInfo[] =>
    Object.values(os.networkInterfaces()).flatMap((list) => list ?? []);
  return (
    hasCode(error, 'ENOTFOUND', 'EHOSTUNREACH') &&
    addresses().every(({ internal, address }) => internal || address.startsWith('fe80:'))
  );
}
