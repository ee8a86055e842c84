// What each machine can do: the manifest says what to look for, and only a probe says that it is there.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import pLimit from 'p-limit';
import which from 'which';
import { ADAPTERS } from '../agents/adapters.js';
import { CLI_NAMES } from '../agents/names.js';
import { SHARED_QUEUE, WORKFLOW_TASK_TIMEOUT_MS, WORKFLOWS } from '../protocol/names.js';
import type { Probe, Scan } from '../protocol/scan.js';

/** Two daily scans have been missed. */
const STALE_MS = 49 * 3_600_000;
const PROBE_TIMEOUT_MS = 20_000;
const SCAN_SCHEDULE = /^kept-scan@(.+)$/;

interface Listed {
  name: string;
  kind: 'agent' | 'tool';
  /** Arguments that make it print its version, which spends nothing. */
  args: string[];
  remedy: string;
}

export const MANIFEST: Listed[] = [
  ...CLI_NAMES.map((name): Listed => ({
    name,
    kind: 'agent',
    args: ['--version'],
    remedy: `npm install --global ${ADAPTERS[name].package}`,
  })),
  ...['git', 'gh', 'npm', 'pnpm', 'yarn', 'uv', 'cargo', 'go', 'make'].map((name): Listed => ({
    name,
    kind: 'tool',
    args: [name === 'go' ? 'version' : '--version'],
    remedy: `install ${name} again`,
  })),
];

export interface Capability {
  host: string;
  name: string;
  kind: Listed['kind'];
  /** `available` says that it starts, not that it is logged in. */
  status: Probe['status'] | 'unknown' | 'stale';
  version: string | null;
  observedAt: string | null;
}

export interface Registry {
  /** Of the newest scan of any machine. */
  scanState: 'never-observed' | 'observed' | 'stale';
  capabilities: Capability[];
}

export async function probeAll(env: NodeJS.ProcessEnv): Promise<Scan['probes']> {
  // Corepack would otherwise download a package manager in order to ask it.
  const options = {
    env: { ...env, COREPACK_ENABLE_NETWORK: '0' },
    cwd: '/',
    timeout: PROBE_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  } as const;
  const probes = await pLimit(4).map(MANIFEST, async ({ name, args }): Promise<[string, Probe]> => {
    const program = which.sync(name, { path: env['PATH'], nothrow: true });
    if (!program) return [name, { status: 'missing' }];
    return promisify(execFile)(program, args, options).then(
      ({ stdout }) => [
        name,
        { status: 'available', version: /\d{1,5}(?:\.\d{1,5}){1,3}/.exec(stdout)?.[0] },
      ],
      () => [name, { status: 'broken' }],
    );
  });
  return Object.fromEntries(probes);
}

export function joinRegistry(scans: Map<string, Scan | undefined>, now: number): Registry {
  const isStale = ({ at }: Scan): boolean => now - at > STALE_MS;
  const made = [...scans.values()].flatMap((scan) => scan ?? []);
  return {
    scanState: made.length === 0 ? 'never-observed' : made.every(isStale) ? 'stale' : 'observed',
    capabilities: [...scans].flatMap(([host, scan]) =>
      MANIFEST.map(({ name, kind }): Capability => {
        const probe = scan?.probes[name];
        if (!scan || !probe)
          return { host, name, kind, status: 'unknown', version: null, observedAt: null };
        return {
          host,
          name,
          kind,
          status: isStale(scan) ? 'stale' : probe.status,
          version: probe.version ?? null,
          observedAt: new Date(scan.at).toISOString(),
        };
      }),
    ),
  };
}

function byHand(host: string): string {
  return `scan@${host}-by-hand`;
}

export async function publishProbes(
  client: Client,
  host: string,
  probes: Scan['probes'],
): Promise<void> {
  await client.workflow.execute(WORKFLOWS.scan, {
    workflowId: byHand(host),
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue: SHARED_QUEUE,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    args: [{ host, probes }],
  });
}

/** A machine is known by the Schedule of its scan, which its worker makes. */
export async function readRegistry(client: Client, ownHost: string): Promise<Registry> {
  const scans = new Map<string, Scan | undefined>([[ownHost, undefined]]);
  const take = (memo: Record<string, unknown> | undefined): void => {
    const scan = memo?.['scan'] as Scan | undefined;
    if (scan && scans.has(scan.host) && scan.at > (scans.get(scan.host)?.at ?? 0))
      scans.set(scan.host, scan);
  };
  for await (const { scheduleId } of client.schedule.list()) {
    const host = SCAN_SCHEDULE.exec(scheduleId)?.[1];
    if (host) scans.set(host, undefined);
  }
  for await (const { memo } of client.workflow.list({
    query: `WorkflowType = '${WORKFLOWS.scan}'`,
  }))
    take(memo);
  // Lists lag, and `kept doctor` may have run a moment ago.
  try {
    take((await client.workflow.getHandle(byHand(ownHost)).describe()).memo);
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
  return joinRegistry(scans, Date.now());
}
