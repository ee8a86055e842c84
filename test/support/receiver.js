import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { eventually } from './wait.js';

/** A chat service on loopback. `answer` gives `[status, body, headers]` for a request, now or later. */
export class Receiver {
  requests = [];
  answer = () => [200];

  static async start() {
    const receiver = new Receiver();
    receiver.server = http.createServer(async (incoming, response) => {
      const raw = await text(incoming);
      const request = {
        url: incoming.url,
        headers: incoming.headers,
        raw,
        body: JSON.parse(raw),
        at: Date.now(),
      };
      receiver.requests.push(request);
      const [status, body, headers] = await receiver.answer(request);
      response.writeHead(status, headers).end(JSON.stringify(body));
    });
    await once(receiver.server.listen(0, '127.0.0.1'), 'listening');
    receiver.url = `http://127.0.0.1:${receiver.server.address().port}`;
    receiver.topic = { type: 'webhook', url: receiver.url };
    return receiver;
  }

  texts() {
    return this.requests.map(({ body }) => body.text);
  }

  received(count = 1) {
    return eventually(() => this.requests.length >= count);
  }

  close() {
    this.server.close().closeAllConnections();
  }
}

/** Gives a function that starts a receiver for one test. */
export function freshReceivers() {
  const receivers = [];
  afterEach(() => receivers.splice(0).forEach((receiver) => receiver.close()));
  return async () => receivers[receivers.push(await Receiver.start()) - 1];
}

export const NEVER = new Promise(() => {});
