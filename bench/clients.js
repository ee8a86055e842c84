// The same operations through each of kept's four faces.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Kept } from '../dist/client/index.js';
import { medianMs } from './measure.js';

const PROMISE = { text: 'Prune', checkInAt: 'in 3 days' };

/** `targets` names the operations to time, each with its limit in ms. `run` is the id that `show` takes. */
export async function timeFaces(machine, show, targets, run) {
  const api = await machine.api();
  const kept = new Kept({ home: machine.home, env: machine.env });
  const mcp = new Client({ name: 'bench', version: '1' });
  const server = { command: process.execPath, args: [machine.launcher, 'mcp'], env: machine.env };
  await mcp.connect(new StdioClientTransport({ ...server, maxBufferSize: 2 ** 28 }));

  const http = async (route, input) => {
    const { status, body } = await api(route, input);
    if (status >= 300) throw new Error(body.error);
  };
  const tool = async (name, input = {}) => {
    const { isError, content } = await mcp.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
  };
  const operations = {
    add: {
      CLI: () => machine.json(['commitment', 'add', PROMISE.text, '--at', PROMISE.checkInAt]),
      HTTP: () => http('POST /commitments', PROMISE),
      MCP: () => tool('commitment_add', PROMISE),
      client: () => kept.commitments.add(PROMISE),
    },
    list: {
      CLI: () => machine.json(['commitment', 'list']),
      HTTP: () => http('GET /commitments'),
      MCP: () => tool('commitment_list'),
      client: () => kept.commitments.list(),
    },
    show: {
      CLI: () => machine.json(['show', run]),
      HTTP: () => http(`GET /runs/${run}`),
      MCP: () => tool('run_show', { run }),
      client: async () => (await kept.find(run)).show(),
    },
    status: { CLI: () => machine.json(['status']), client: () => kept.status() },
  };
  try {
    for (const [name, atMost] of Object.entries(targets))
      for (const [face, call] of Object.entries(operations[name]))
        show(`${name}, by ${face}`, await medianMs(call, 5), 'ms', { atMost });
  } finally {
    await Promise.all([mcp.close(), kept.close()]);
  }
}
