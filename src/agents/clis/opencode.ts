import { parse } from 'yaml';
import { describeTool, tokens, type Adapter, type Happening, type Launch } from '../adapter.js';

interface Part {
  text?: string;
  tool?: string;
  state?: { input?: Record<string, unknown>; error?: string };
  reason?: string;
  cost?: number;
  tokens?: {
    input?: number;
    output?: number;
    reasoning?: number;
    cache?: { read?: number; write?: number };
  };
}

interface Event {
  type: string;
  sessionID?: string;
  part?: Part;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

const REDIRECTIONS_OUT = Object.fromEntries(
  ['*> /*', '*> ~*', '*> ../*'].map((pattern) => [pattern, 'deny']),
);

const KINDS: Record<string, 'auth' | 'context'> = {
  ProviderAuthError: 'auth',
  ContextOverflowError: 'context',
};

export const opencode: Adapter<Event> = {
  name: 'opencode',
  package: 'opencode-ai',
  login: 'opencode auth login',
  reportsCost: true,
  runningTotals: [],
  keyVariables: [
    'ANTHROPIC_API_KEY',
    'OPENAI_API_KEY',
    'GOOGLE_GENERATIVE_AI_API_KEY',
    'OPENROUTER_API_KEY',
    'OPENCODE_API_KEY',
  ],

  confinement: () => Promise.resolve('allow-list'),

  invoke(launch) {
    const { model, session, env } = launch;
    // An agent of kept's own, since the rules of the usual one in the user's settings would outrank these.
    const config = (parse(env['OPENCODE_CONFIG_CONTENT'] ?? '') ?? {}) as { agent?: object };
    const agent = {
      ...config.agent,
      kept: { mode: 'primary', permission: permissionsFor(launch) },
    };
    return {
      args: [
        ...['run', '--format', 'json', '--agent', 'kept', '--print-logs', '--log-level', 'ERROR'],
        ...(model ? ['--model', model] : []),
        ...(session ? ['--session', session] : []),
      ],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, agent }),
        OPENCODE_PERMISSION: JSON.stringify(permissionsFor(launch)),
      },
    };
  },

  // It retries without an event, and at a usage limit it would wait in silence for hours.
  readText(line) {
    if (!/^timestamp=\S+ level=/.test(line)) return undefined;
    const message = /message="stream error".* small=false .*error\.error="(?:\w+: )?(.*)"/.exec(
      line,
    )?.[1];
    if (message === undefined) return [];
    const isLimit = /quota|(?:rate|usage)[ _]limit|too many requests/i.test(message);
    return [
      isLimit
        ? { kind: 'failed', trouble: { message, status: 429 } }
        : { kind: 'retrying', trouble: { message } },
    ];
  },

  read(event) {
    const session: Happening[] = event.sessionID ? [{ kind: 'session', id: event.sessionID }] : [];
    return [...session, ...readPart(event)];
  },
};

/** By itself it allows everything. Of the rules that match, the last one counts. */
function permissionsFor({ confinement, isReadOnly, allowed, forbidden }: Launch): object {
  const isFull = confinement === 'none' && !isReadOnly;
  const rest = isFull ? 'allow' : 'deny';
  const rules = (commands: string[], action: string): object =>
    Object.fromEntries(commands.map((command) => [`${command} *`, action]));
  return {
    bash: {
      '*': rest,
      ...rules(allowed, 'allow'),
      ...rules(forbidden, 'deny'),
      ...(!isFull && REDIRECTIONS_OUT),
    },
    edit: isReadOnly ? 'deny' : 'allow',
    external_directory: rest,
  };
}

function readPart({ type, part = {}, error }: Event): Happening[] {
  if (type === 'step_start') return [{ kind: 'did', what: '' }];
  if (type === 'text') return [{ kind: 'said', text: part.text ?? '' }];
  if (type === 'tool_use') {
    const what = describeTool(part.tool, part.state?.input);
    const isDenied = /rule which prevents you|rejected permission/.test(part.state?.error ?? '');
    return [{ kind: isDenied ? 'denied' : 'did', what }];
  }
  if (type === 'error') {
    const trouble = {
      message: error?.data?.message ?? error?.name ?? '',
      status: error?.data?.statusCode,
      kind: KINDS[error?.name ?? ''],
    };
    return [{ kind: 'failed', trouble }];
  }
  if (type !== 'step_finish') return [];
  const { input, output, reasoning, cache } = part.tokens ?? {};
  // It has no final event: the last step is the one that calls no tool.
  const end: Happening[] = part.reason === 'tool-calls' ? [] : [{ kind: 'finished' }];
  return [tokens([input, cache?.read, cache?.write], [output, reasoning], part.cost), ...end];
}
