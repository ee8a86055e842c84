// The MCP server: a tool for each operation.
import { McpServer } from '@modelcontextprotocol/server';
import type { Kept } from '../client/kept.js';
import { OPERATIONS } from '../client/operations.js';
import { buildName } from '../storage/package.js';

const INSTRUCTIONS =
  'Whenever you promise the user something by a date, call commitment_add, so that the promise outlives this conversation. Call commitment_deliver once it has been kept.';

export function createMcpServer(kept: Kept): McpServer {
  const server = new McpServer(
    { name: 'kept', version: buildName() },
    { instructions: INSTRUCTIONS },
  );
  for (const operation of OPERATIONS) {
    const { name, description, input, route } = operation;
    const annotations = { readOnlyHint: route.startsWith('GET') };
    // The SDK turns an error into a result that the model can read.
    server.registerTool(name, { description, inputSchema: input, annotations }, async (given) => ({
      content: [{ type: 'text', text: JSON.stringify(await operation.call(kept, given)) }],
    }));
  }
  return server;
}
