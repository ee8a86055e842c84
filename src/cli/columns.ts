import stringWidth from 'string-width';

/** Lines up the cells of each row. A column that is empty throughout takes no room. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell))));
  return rows.map((row) =>
    row
      .flatMap((cell, index) =>
        widths[index] ? cell + ' '.repeat(widths[index] - stringWidth(cell)) : [],
      )
      .join('  ')
      .trimEnd(),
  );
}
