// The text of a systemd unit and of a launchd agent that start kept at login.

export interface Startup {
  name: string;
  /** Node, and kept's launcher. */
  command: string[];
  env: Record<string, string>;
  /** It runs `kept worker`, and restarts that. Otherwise it runs `kept up`. */
  isWorker: boolean;
}

function systemdWord(text: string): string {
  return `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('%', '%%')}"`;
}

export function systemdUnit({ command, env, isWorker }: Startup): string {
  // The program's own path is taken as it stands, but its arguments have their variables filled in.
  const kept = command
    .map((word, index) => systemdWord(index > 0 ? word.replaceAll('$', () => '$$') : word))
    .join(' ');
  return [
    '[Unit]',
    'Description=kept: plans, reminders and jobs',
    'StartLimitIntervalSec=1h',
    // A cluster can be out of reach for longer than ten tries take.
    `StartLimitBurst=${isWorker ? 200 : 10}`,
    '',
    '[Service]',
    '# Agents outlive the worker on purpose.',
    'KillMode=process',
    ...Object.entries(env).map(([name, value]) => `Environment=${systemdWord(`${name}=${value}`)}`),
    ...(isWorker
      ? [`ExecStart=${kept} worker`]
      : ['Type=oneshot', 'RemainAfterExit=yes', `ExecStart=${kept} up`, `ExecStop=${kept} down`]),
    'Restart=on-failure',
    'RestartSec=30',
    '',
    '[Install]',
    'WantedBy=default.target',
    '',
  ].join('\n');
}

export function launchdAgent({ name, command, env, isWorker }: Startup): string {
  const xml = (tag: string, text: string): string =>
    `<${tag}>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</${tag}>`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0"><dict>',
    `<key>Label</key>${xml('string', name)}`,
    `<key>ProgramArguments</key><array>${[...command, isWorker ? 'worker' : 'up'].map((word) => xml('string', word)).join('')}</array>`,
    `<key>EnvironmentVariables</key><dict>${Object.entries(env)
      .map(([key, value]) => xml('key', key) + xml('string', value))
      .join('')}</dict>`,
    '<key>RunAtLoad</key><true/>',
    ...(isWorker ? ['<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>'] : []),
    '<key>AbandonProcessGroup</key><true/>',
    // Otherwise launchd throttles it, and all that it starts.
    '<key>ProcessType</key><string>Interactive</string>',
    '</dict></plist>',
    '',
  ].join('\n');
}
