// What starts a home's service at login.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { digest } from '../storage/digest.js';
import type { Home } from '../storage/home.js';

/** The systemd user unit or launchd agent of a home. Each home has its own. */
export function unitFileOf(home: Home): string {
  const name = `kept-${digest(home.root, 8)}`;
  if (process.platform === 'darwin')
    return path.join(os.homedir(), 'Library/LaunchAgents', `${name}.plist`);
  return path.join(
    process.env['XDG_CONFIG_HOME'] || path.join(os.homedir(), '.config'),
    'systemd/user',
    `${name}.service`,
  );
}

export function rebootWarning(home: Home): string | undefined {
  if (fs.existsSync(unitFileOf(home))) return undefined;
  return 'Nothing starts kept after a reboot, and until it runs nothing is sent or fired. To mend that: kept service install';
}
