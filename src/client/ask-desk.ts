import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import type { Endpoint } from '../cluster/endpoint.js';
import { BadInput, present } from '../errors.js';
import type { Desk } from '../runs/desk.js';
import { apiToken } from '../settings/secrets.js';
import type { Home } from '../storage/home.js';

/** Calls the desk of this machine's worker, through its HTTP API. `fetch` would take longer to load than this takes. */
export async function askDesk<Call extends keyof Desk>(
  home: Home,
  { api }: Endpoint,
  call: Call,
  input: Parameters<Desk[Call]>[0],
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Desk[Call]>>> {
  const request = http.request(`${present(api, "the worker's address")}/desk/${call}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${apiToken(home)}` },
    // Not the global agent, which can be set to use a proxy.
    agent: false,
    signal,
  });
  const [response] = (await once(request.end(JSON.stringify(input)), 'response')) as [
    http.IncomingMessage,
  ];
  const answer = await json(response);
  if (response.statusCode === 404)
    throw new BadInput("This machine's worker is of another build.\nRestart it: kept worker");
  if (response.statusCode !== 200) throw new Error((answer as { error: string }).error);
  return answer as Awaited<ReturnType<Desk[Call]>>;
}
