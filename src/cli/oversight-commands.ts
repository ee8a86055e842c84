import type { Registry } from '../oversight/capabilities.js';
import { oneLine } from '../text.js';
import { withKept } from './client.js';
import { columns } from './columns.js';
import { fromNow, print, type Colors, type GlobalFlags } from './output.js';

export function decisions(flags: GlobalFlags): Promise<void> {
  return withKept((kept) =>
    print(flags, kept.decisions(), ({ points, droppedByBudget }, colors) => [
      ...columns([
        ['Judgment', 'Made', 'Right', 'Wrong', 'Unknown', 'Accuracy'].map((cell) =>
          colors.dim(cell),
        ),
        ...points.map(
          ({ name, decisions: made, right, wrong, unknown, accuracy, gradingPosture }) =>
            [
              name,
              made,
              right,
              wrong,
              unknown,
              accuracy === null ? gradingPosture : `${Math.round(accuracy * 100)}%`,
            ].map(String),
        ),
      ]),
      '',
      ...points.map(({ name, why }) => colors.dim(`${name}: ${why}`)),
      ...(droppedByBudget > 0
        ? [`${droppedByBudget} are counted, but have no row of their own.`]
        : []),
    ]),
  );
}

export function capabilities(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => print(flags, await kept.capabilities(), describeRegistry));
}

export function doctor(flags: GlobalFlags): Promise<void> {
  return withKept(async (kept) => {
    const diagnosis = await kept.doctor();
    print(flags, diagnosis, ({ checks }, colors) => [
      ...describeRegistry(diagnosis, colors),
      '',
      ...columns(
        checks.flatMap(({ name, state, detail, remedy }) => [
          [
            { ok: colors.green('✓'), warning: colors.yellow('!'), error: colors.red('✗') }[state],
            name,
            oneLine(detail),
          ],
          ...(remedy ? [['', '', colors.bold(oneLine(remedy))]] : []),
        ]),
      ),
    ]);
    if (diagnosis.checks.some(({ state }) => state === 'error')) process.exitCode = 1;
  });
}

function describeRegistry({ scanState, capabilities: rows }: Registry, colors: Colors): string[] {
  const paint = {
    available: colors.green,
    broken: colors.red,
    stale: colors.yellow,
    missing: colors.dim,
    unknown: colors.dim,
  };
  return [
    ...columns([
      ['Host', 'Name', 'Status', 'Version', 'Probed'].map((cell) => colors.dim(cell)),
      ...rows.map(({ host, name, status, version, observedAt }) => [
        oneLine(host),
        name,
        paint[status](status),
        oneLine(version ?? ''),
        observedAt ? fromNow(observedAt) : '',
      ]),
    ]),
    ...(scanState === 'observed' ? [] : ['To probe this machine now: kept doctor']),
  ];
}
