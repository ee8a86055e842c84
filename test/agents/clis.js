// How each real CLI is pointed at the mock model, and what its tools are called.
const KEY = 'made-up-key';
const limit = (type, message) => ({ status: 429, retryAfter: 1, error: { type, message } });

export const CLIS = {
  claude: {
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    files: () => ({}),
    shell: (command) => ['Bash', { command }],
    write: (file, content) => ['Write', { file_path: file, content }],
    limit: limit(
      'rate_limit_error',
      'This request would exceed your rate limit. Try again in 2 hours.',
    ),
    reportsCost: true,
  },
  codex: {
    env: () => ({ OPENAI_API_KEY: KEY }),
    files: (url) => ({
      '.codex/config.toml': `model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }`,
    }),
    shell: (cmd) => ['exec_command', { cmd }],
    write: (file, content) => ['exec_command', { cmd: `printf %s '${content}' > '${file}'` }],
    limit: limit('usage_limit_reached', 'The usage limit has been reached'),
  },
  gemini: {
    model: 'gemini-2.5-pro',
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    files: () => ({
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    }),
    shell: (command) => ['run_shell_command', { command }],
    write: (file, content) => ['write_file', { file_path: file, content }],
    limit: limit('RESOURCE_EXHAUSTED', 'You exceeded your current quota. Please retry in 7200s.'),
  },
  opencode: {
    model: 'mock/mock',
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }),
    files: (url) => ({
      '.config/opencode/opencode.json': JSON.stringify({
        autoupdate: false,
        // A user's own settings must not loosen kept's.
        agent: { build: { permission: { bash: 'allow' } } },
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { mock: { cost: { input: 3, output: 15 } } },
          },
        },
      }),
    }),
    shell: (command) => ['bash', { command, description: 'Run it' }],
    write: (file, content) => ['write', { filePath: file, content }],
    limit: {
      ...limit('rate_limit_error', 'Rate limit reached. Try again in 2 hours.'),
      retryAfter: 7200,
    },
    reportsCost: true,
  },
};
