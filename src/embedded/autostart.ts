// What starts a home's service at login: a systemd user unit, or a launchd agent.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../errors.js';
import { readUserSettings } from '../settings/user.js';
import { digest } from '../storage/digest.js';
import { Home } from '../storage/home.js';
import { LAUNCHER } from '../storage/package.js';
import { findTemporal } from './binary.js';
import { launchdAgent, systemdUnit } from './unit-files.js';

export interface Autostart {
  file: string;
  installed: boolean;
  /** What it cannot do, and what the user has to. */
  notes: string[];
}

const isMac = process.platform === 'darwin';

/** Each home has its own. */
function nameOf(home: Home): string {
  return home.root === new Home(path.join(os.homedir(), '.kept')).root
    ? 'kept'
    : `kept-${digest(home.root, 8)}`;
}

function fileOf(home: Home): string {
  if (isMac) return path.join(os.homedir(), 'Library/LaunchAgents', `${nameOf(home)}.plist`);
  return path.join(
    process.env['XDG_CONFIG_HOME'] || path.join(os.homedir(), '.config'),
    'systemd/user',
    `${nameOf(home)}.service`,
  );
}

/** What `systemctl enable` makes, which needs no running systemd this way. */
function linkTo(unit: string): string {
  return path.join(path.dirname(unit), 'default.target.wants', path.basename(unit));
}

export function rebootWarning(home: Home): string | undefined {
  if (fs.existsSync(isMac ? fileOf(home) : linkTo(fileOf(home)))) return undefined;
  return 'Nothing starts kept after a reboot, and until it runs nothing is sent or fired. To mend that: kept service install';
}

export async function installAutostart(
  home: Home,
  notify: (message: string) => void,
): Promise<Autostart> {
  const isWorker = readUserSettings(home).temporal !== undefined;
  const file = fileOf(home);
  const env = {
    KEPT_HOME: home.root,
    ...(!isWorker && { KEPT_TEMPORAL_CLI: await findTemporal(notify) }),
    PATH: process.env['PATH'] ?? '',
  };
  const startup = { name: nameOf(home), command: [process.execPath, LAUNCHER], env, isWorker };
  fs.mkdirSync(path.dirname(isMac ? file : linkTo(file)), { recursive: true });
  fs.writeFileSync(file, isMac ? launchdAgent(startup) : systemdUnit(startup));
  const notes = [
    `It names ${process.execPath} and ${LAUNCHER}. Install it again if either moves.`,
    'Nothing runs while the machine is asleep or off.',
  ];
  if (isMac)
    return {
      file,
      installed: true,
      notes: ['It starts at your next login, not at boot.', ...notes],
    };

  fs.rmSync(linkTo(file), { force: true });
  fs.symlinkSync(file, linkTo(file));
  const problem =
    (await systemctl('daemon-reload')) ?? (await systemctl('start', path.basename(file)));
  if (problem)
    notes.unshift(
      `systemd did not take it up (${problem}). Without a systemd user session, have something else run at boot: kept ${isWorker ? 'worker' : 'up'}`,
    );
  if (!fs.existsSync(`/var/lib/systemd/linger/${os.userInfo().username}`))
    notes.unshift(
      'It starts when you log in, and stops when you log out. To have it run from boot: loginctl enable-linger',
    );
  return { file, installed: true, notes };
}

/** A service that is running goes on. */
export async function removeAutostart(home: Home): Promise<Autostart> {
  const file = fileOf(home);
  for (const name of [linkTo(file), file]) fs.rmSync(name, { force: true });
  if (!isMac) await systemctl('daemon-reload');
  return { file, installed: false, notes: [] };
}

/** Gives what went wrong, if anything. */
function systemctl(...args: string[]): Promise<string | undefined> {
  return promisify(execFile)('systemctl', ['--user', ...args], { timeout: 120_000 }).then(
    () => undefined,
    (error: Error & { stderr?: string }) =>
      (error.stderr || messageOf(error)).trim().split('\n')[0],
  );
}
