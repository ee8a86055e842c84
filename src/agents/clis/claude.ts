import {
  describeTool,
  REFUSAL,
  tokens,
  type Adapter,
  type Happening,
  type Launch,
} from '../adapter.js';

interface Block {
  type: string;
  id?: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  tool_use_id?: string;
  content?: unknown;
  is_error?: boolean;
}

interface Event {
  type: string;
  subtype?: string;
  session_id?: string;
  message?: { id?: string; model?: string; content?: Block[] | string; usage?: Event['usage'] };
  rate_limit_info?: { status?: string; resetsAt?: number };
  error?: string;
  error_status?: number;
  result?: string;
  errors?: string[];
  is_error?: boolean;
  api_error_status?: number | null;
  terminal_reason?: string;
  total_cost_usd?: number;
  usage?: Partial<
    Record<
      'input_tokens' | 'cache_creation_input_tokens' | 'cache_read_input_tokens' | 'output_tokens',
      number
    >
  >;
  permission_denials?: { tool_name?: string; tool_input?: Record<string, unknown> }[];
}

export const claude: Adapter<Event> = {
  name: 'claude',
  package: '@anthropic-ai/claude-code',
  login: 'claude auth login',
  reportsCost: true,
  runningTotals: ['costUsd'],
  keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],

  async confinement(succeeds) {
    if (process.platform === 'darwin') return 'sandbox';
    const tools = await Promise.all([
      succeeds('socat', '-V'),
      succeeds('bwrap', '--ro-bind', '/', '/', '--proc', '/proc', '--unshare-all', 'true'),
    ]);
    return tools.every(Boolean) ? 'sandbox' : 'allow-list';
  },

  invoke(launch) {
    const { model, session, env, tools } = launch;
    return {
      args: [
        ...['-p', '--output-format', 'stream-json', '--verbose', '--permission-mode', 'dontAsk'],
        ...['--settings', launch.pathOf('claude-settings.json')],
        // The user's MCP servers run outside any sandbox.
        ...(launch.confinement === 'none' && !tools ? [] : ['--strict-mcp-config']),
        ...(tools ? [`--tools=${[...new Set(tools.map(toolOf))].join()}`] : []),
        ...(model ? ['--model', model] : []),
        ...(session ? ['--resume', session] : []),
      ],
      // By itself it retries a refused key for three minutes. kept has longer, durable retries for the rest.
      env: {
        CLAUDE_CODE_MAX_RETRIES: env['CLAUDE_CODE_MAX_RETRIES'] ?? '3',
        CLAUDECODE: undefined,
      },
      files: { 'claude-settings.json': JSON.stringify(narrowed(settingsFor(launch), tools)) },
    };
  },

  read(event) {
    if (event.type === 'assistant' || event.type === 'user') return readMessage(event);
    if (event.type === 'result') return readResult(event);
    if (event.subtype === 'init' && event.session_id)
      return [{ kind: 'session', id: event.session_id }];
    if (event.subtype === 'api_retry')
      return [
        { kind: 'retrying', trouble: { message: event.error ?? '', status: event.error_status } },
      ];
    // This event comes on healthy runs too, with another status.
    const { status, resetsAt } = event.rate_limit_info ?? {};
    return status === 'rejected'
      ? [{ kind: 'limited', resetsAt: resetsAt && resetsAt * 1000 }]
      : [];
  },
};

interface Settings {
  permissions: { allow: string[]; deny: string[] };
  sandbox?: object;
}

function toolOf(rule: string): string {
  return rule.split('(')[0] ?? rule;
}

/** A tool that is listed by name has its usual bounds. One that is listed by rules has only those. */
function narrowed(settings: Settings, tools: string[] | undefined): Settings {
  if (!tools) return settings;
  // An Edit rule covers every tool that writes a file.
  const isNamed = (rule: string): boolean =>
    tools.includes(toolOf(rule)) || (toolOf(rule) === 'Edit' && tools.includes('Write'));
  const own = tools.filter((tool) => !['Bash', 'Edit', 'Write', 'Read'].includes(tool));
  return {
    permissions: {
      ...settings.permissions,
      allow: [...settings.permissions.allow.filter(isNamed), ...own],
    },
    sandbox: {
      ...settings.sandbox,
      ...(!tools.includes('Bash') && { autoAllowBashIfSandboxed: false }),
    },
  };
}

function settingsFor({
  confinement,
  isReadOnly,
  allowed,
  forbidden,
  writable,
  unreadable,
}: Launch): Settings {
  const bash = (command: string): string => `Bash(${command}:*)`;
  const deny = [...forbidden.map(bash), ...unreadable.map((file) => `Read(/${file})`)];
  if (isReadOnly)
    return {
      permissions: { allow: allowed.map(bash), deny: [...deny, 'Edit', 'Write', 'NotebookEdit'] },
      sandbox: { autoAllowBashIfSandboxed: false },
    };
  // --dangerously-skip-permissions refuses to run as root, so full access is spelled out.
  if (confinement === 'none')
    return {
      permissions: { allow: ['Bash', 'Read', 'Edit', 'Write', 'WebFetch', 'WebSearch'], deny },
    };
  if (confinement === 'allow-list')
    return { permissions: { allow: ['Edit(./**)', ...allowed.map(bash)], deny } };
  return {
    permissions: { allow: ['Edit(./**)', 'Bash'], deny },
    sandbox: {
      enabled: true,
      // Otherwise it runs without the sandbox, in silence.
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      network: { allowedDomains: ['*'], allowLocalBinding: true },
      filesystem: { allowWrite: writable },
    },
  };
}

function readMessage({ type, message = {} }: Event): Happening[] {
  // It words an API failure as a message of the model's, and then again in its result.
  if (message.model === '<synthetic>' || !Array.isArray(message.content)) return [];
  const { id, usage, content } = message;
  const share: Happening[] = id && usage ? [{ ...tokensOf(usage), kind: 'using', id }] : [];
  return [...content.flatMap((block) => readBlock(type, block)), ...share];
}

function tokensOf(usage: Event['usage'], costUsd?: number): ReturnType<typeof tokens> {
  const input = [
    usage?.input_tokens,
    usage?.cache_creation_input_tokens,
    usage?.cache_read_input_tokens,
  ];
  return tokens(input, [usage?.output_tokens], costUsd);
}

function readBlock(author: string, block: Block): Happening[] {
  if (block.type === 'text' && author === 'assistant')
    return [{ kind: 'said', text: block.text ?? '' }];
  if (block.type === 'tool_use')
    return [{ kind: 'did', id: block.id, what: describeTool(block.name, block.input) }];
  return block.is_error && REFUSAL.test(JSON.stringify(block.content))
    ? [{ kind: 'denied', id: block.tool_use_id }]
    : [];
}

function readResult(event: Event): Happening[] {
  const result = event.result ?? '';

  const trouble = {
    message: result || (event.errors?.join('\n') ?? event.subtype ?? ''),
    status: event.api_error_status ?? undefined,
    kind: event.terminal_reason === 'prompt_too_long' ? ('context' as const) : undefined,
  };
  return [
    tokensOf(event.usage, event.total_cost_usd),
    ...(event.permission_denials ?? []).map((denial): Happening => ({
      kind: 'denied',
      what: describeTool(denial.tool_name, denial.tool_input),
    })),
    // An API failure has the subtype "success" too.
    event.is_error ? { kind: 'failed', trouble } : { kind: 'finished', text: result },
  ];
}
