import type { ServiceStatus } from '../client/status.js';
import { printable, shellWord } from '../text.js';
import { withKept } from './client.js';
import { print, type Colors, type GlobalFlags } from './output.js';

export function up(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.up(), describeStatus));
}

export function down(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.down(), describeStatus));
}

export function status(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.status(), describeStatus));
}

function describeStatus(
  { running, address, namespace, ui, api, pids, build, home, attention }: ServiceStatus,
  colors: Colors,
): string[] {
  const details = [
    `Temporal:  ${address}, namespace ${namespace}`,
    ...(pids.supervisor ? [`Web UI:    ${ui ?? 'off; see it with: kept ui'}`] : []),
    `HTTP API:  ${api}`,
    `Processes: ${Object.entries(pids)
      .flatMap(([part, pid]) => (pid ? `${part} ${pid}` : []))
      .join(', ')}`,
  ];
  return [
    `kept ${build} is ${running ? colors.green('running') : 'not running'}.`,
    ...(running ? details : []),
    `Home:      ${printable(home)}`,
    ...attention.map((item) => colors.yellow(printable(item))),
  ];
}

export function install(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.installService(), ({ file, notes }) =>
      [`Wrote ${file}`, ...notes.map((note) => `- ${note}`)].map(printable),
    ),
  );
}

export function uninstall(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.uninstallService(), () => [
      'kept no longer starts at login. To stop it now: kept down',
    ]),
  );
}

export function env(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => {
    const variables = await kept.temporalEnv();
    print(flags, variables, () =>
      Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
    );
  });
}

export function ui(name: string | undefined, flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => {
    const { showUntilInterrupted } = await import('./web-ui.js');
    const { url, release } = await kept.serveUi(
      name === undefined ? undefined : await kept.find(name),
    );
    print(flags, { url }, () => [url]);
    await showUntilInterrupted(url);
    release();
  });
}

export function trust(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.trust(), ({ repository }) => [
      `Workers may now run the plans that git tracks in ${printable(repository)}.`,
    ]),
  );
}

export function clean(
  file: string | undefined,
  flags: GlobalFlags & { force?: boolean },
): Promise<void> {
  return withKept(async (kept) =>
    print(flags, await kept.clean(file, flags), ({ folders, refs }) => {
      const removed = [...refs, ...folders].map((name) => `Removed ${printable(name)}`);
      return removed.length > 0 ? removed : ['There is nothing to remove.'];
    }),
  );
}
