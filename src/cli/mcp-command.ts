import { once } from 'node:events';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createMcpServer } from '../mcp/server.js';
import { withKept } from './client.js';

export function mcp(): Promise<void> {
  return withKept(async (kept) => {
    const server = serveStdio(() => createMcpServer(kept));
    await once(process.stdin, 'end');
    await server.close();
  });
}
