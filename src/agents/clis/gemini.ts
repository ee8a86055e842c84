import { describeTool, tokens, type Adapter, type Launch } from '../adapter.js';

interface Event {
  type: string;
  session_id?: string;
  role?: string;
  content?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: Record<string, unknown>;
  status?: string;
  error?: { type?: string; message?: string };
  stats?: { input_tokens?: number; output_tokens?: number };
}

const REDIRECTIONS_OUT = ['> ?/[^d]', '> ?~', '> ?\\.\\./'];
const EXIT_NOT_AUTHENTICATED = 41;

export const gemini: Adapter<Event> = {
  name: 'gemini',
  package: '@google/gemini-cli',
  login: 'gemini',
  reportsCost: false,
  runningTotals: [],
  keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],

  // Its container sandbox lacks the project's tools, and only a settings file of the user's can switch on the other.
  confinement: () => Promise.resolve('allow-list'),

  invoke(launch) {
    const { model, session } = launch;
    return {
      args: [
        ...['--output-format', 'stream-json', '--skip-trust'],
        ...[
          '--approval-mode',
          launch.isReadOnly ? 'default' : 'auto_edit',
          '--policy',
          launch.pathOf('policy.toml'),
        ],
        ...(model ? ['--model', model] : []),
        ...(session ? ['--resume', session] : []),
      ],
      files: { 'policy.toml': policyFor(launch) },
    };
  },

  read(event) {
    const { type, tool_id: id, error, stats } = event;
    if (type === 'init' && event.session_id) return [{ kind: 'session', id: event.session_id }];
    if (type === 'message' && event.role === 'assistant')
      return [{ kind: 'said', text: event.content ?? '', isFragment: true }];
    if (type === 'tool_use')
      return [{ kind: 'did', id, what: describeTool(event.tool_name, event.parameters) }];
    if (type === 'tool_result') {
      return error?.type === 'policy_violation' ||
        error?.message?.startsWith('Path not in workspace')
        ? [{ kind: 'denied', id }]
        : [];
    }
    if (type !== 'result') return [];
    const trouble = {
      message: error?.message ?? '',
      kind: error?.type?.endsWith('QuotaError') ? ('quota' as const) : undefined,
    };
    return [
      tokens([stats?.input_tokens], [stats?.output_tokens]),
      event.status === 'success' ? { kind: 'finished' } : { kind: 'failed', trouble },
    ];
  },

  // It exits with the HTTP status, of which the system keeps the last eight bits.
  troubleOfExit: (code) => ({
    status:
      code === EXIT_NOT_AUTHENTICATED
        ? 401
        : [401, 429, 500, 503].find((status) => status % 256 === code),
  }),
};

/** Whatever no rule allows is denied, since nobody is there to ask. */
function policyFor({ confinement, isReadOnly, allowed, forbidden }: Launch): string {
  const shell = { toolName: 'run_shell_command' };
  const rules = [
    { ...shell, commandPrefix: forbidden, decision: 'deny', priority: 900 },
    confinement === 'none' && !isReadOnly
      ? { toolName: '*', decision: 'allow', priority: 500, allowRedirection: true }
      : {
          ...shell,
          commandPrefix: allowed,
          decision: 'allow',
          priority: 500,
          allowRedirection: !isReadOnly,
        },
    ...(confinement === 'none'
      ? []
      : REDIRECTIONS_OUT.map((argsPattern) => ({
          ...shell,
          argsPattern,
          decision: 'deny',
          priority: 900,
        }))),
  ];
  const lines = rules.flatMap((rule) => [
    '[[rule]]',
    ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ]);
  return `${lines.join('\n')}\n`;
}
