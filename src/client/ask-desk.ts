import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import type { Endpoint } from '../cluster/endpoint.js';
import { BadInput, present } from '../errors.js';
import type { Desk } from '../runs/desk.js';
import { apiToken } from '../settings/secrets.js';
import type { Home } from '../storage/home.js';
import type { Errand } from './errands.js';

export interface DeskCalls extends Pick<Desk, 'launch' | 'look'> {
  errand(errand: Errand): Promise<{ result: unknown }>;
}

/** Calls the desk of this machine's worker, through its HTTP API. `fetch` would take longer to load than this takes. */
export async function askDesk<Call extends keyof DeskCalls>(
  home: Home,
  { api }: Endpoint,
  call: Call,
  input: Parameters<DeskCalls[Call]>[0],
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<DeskCalls[Call]>>> {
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
  return answer as Awaited<ReturnType<DeskCalls[Call]>>;
}
