import { REFUSAL, tokens, type Adapter, type Happening, type Trouble } from '../adapter.js';

interface Item {
  type: string;
  text?: string;
  command?: string;
  status?: string;
  aggregated_output?: string;
  changes?: { path?: string }[];
}

interface Event {
  type: string;
  thread_id?: string;
  item?: Item;
  message?: string;
  error?: { message?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
}

export const codex: Adapter<Event> = {
  name: 'codex',
  package: '@openai/codex',
  login: 'codex login',
  reportsCost: false,
  runningTotals: ['inputTokens', 'outputTokens'],
  keyVariables: ['CODEX_API_KEY', 'OPENAI_API_KEY'],

  // It brings its own sandbox, and has no allow-list. Where the sandbox cannot work, its commands fail.
  confinement: () => Promise.resolve('sandbox'),

  invoke({ model, session, confinement, isReadOnly, writable }) {
    const sandbox = isReadOnly
      ? 'read-only'
      : confinement === 'none'
        ? 'danger-full-access'
        : 'workspace-write';
    const config = {
      approval_policy: 'never',
      // Without it, tests cannot even listen on loopback.
      'sandbox_workspace_write.network_access': true,
      'sandbox_workspace_write.writable_roots': writable,
    };
    return {
      args: [
        ...['exec', '--json', '--sandbox', sandbox],
        ...Object.entries(config).flatMap(([key, value]) => [
          '-c',
          `${key}=${JSON.stringify(value)}`,
        ]),
        ...(model ? ['--model', model] : []),
        ...(session ? ['resume', session] : []),
        '-',
      ],
    };
  },

  read({ type, thread_id: id, item, message, error, usage }) {
    if (type === 'thread.started' && id) return [{ kind: 'session', id }];
    if (type === 'turn.completed')
      return [tokens([usage?.input_tokens], [usage?.output_tokens]), { kind: 'finished' }];
    if (type === 'turn.failed') return [{ kind: 'failed', trouble: troubleOf(error?.message) }];
    if (type === 'error' && message?.startsWith('Reconnecting'))
      return [{ kind: 'retrying', trouble: troubleOf(message) }];
    return item ? readItem(item, type) : [];
  },
};

/** Its failures are prose, with the status in it. */
function troubleOf(message = ''): Trouble {
  return { message, status: Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || undefined };
}

function readItem(item: Item, event: string): Happening[] {
  const what = `$ ${item.command?.replace(/^\S*sh -l?c (?:'([^']*)'|(.*))$/s, '$1$2')}`;
  if (event === 'item.started') return item.command ? [{ kind: 'did', what }] : [];
  if (event !== 'item.completed') return [];
  if (item.type === 'agent_message') return [{ kind: 'said', text: item.text ?? '' }];
  if (item.type === 'file_change')
    return (item.changes ?? []).map(({ path }) => ({ kind: 'did', what: `edit ${path}` }));
  const isDenied =
    item.status === 'declined' ||
    (item.status === 'failed' && REFUSAL.test(item.aggregated_output ?? ''));
  return item.command && isDenied ? [{ kind: 'denied', what }] : [];
}
