// Fields in table cells: in a task's own table, or in one with a row for each task or wave.
import { fieldNamed, type Field, type FieldName } from './fields.js';
import { plainText, type Line, type Row } from './markdown.js';
import { TASK } from './vocabulary.js';

const ID_COLUMN = new RegExp(`^(?:${TASK} ?)?(?:id|#|no\\.?)$`, 'iu');
const TASK_COLUMN = new RegExp(`^${TASK}$`, 'iu');
const TITLE_COLUMN = /^(?:title|description|summary|name|what)$/i;
/** Columns with these names are about the product more often than about the task. */
const CASTING: FieldName[] = ['agent', 'model', 'fallback', 'status'];

interface Columns {
  task: number;
  title: number | undefined;
}

const known = new WeakMap<
  string[][],
  { columns?: Columns; names: (FieldName | undefined)[]; isByRow: boolean }
>();

function layoutOf({ table }: Row): NonNullable<ReturnType<typeof known.get>> {
  let layout = known.get(table);
  if (layout) return layout;
  const header = (table[0] ?? []).map(plainText);
  const find = (pattern: RegExp): number | undefined => {
    const index = header.findIndex((cell) => pattern.test(cell));
    return index < 0 ? undefined : index;
  };
  const [id, named] = [find(ID_COLUMN), find(TASK_COLUMN)];
  const names = header.map(fieldNamed);
  const isByRow =
    header.length === 2 &&
    table.some(([cell = ''], row) => (row > 0 || table.length === 1) && fieldNamed(cell));
  // "# | Description" alone is any table at all.
  const isOfTasks =
    named !== undefined ||
    names.some((name) => name && !CASTING.includes(name)) ||
    /task/i.test(header[id ?? -1] ?? '');
  const task = id ?? named;
  const columns =
    task === undefined || isByRow || !isOfTasks
      ? undefined
      : { task, title: find(TITLE_COLUMN) ?? named };
  known.set(table, (layout = { columns, names, isByRow }));
  return layout;
}

/** Where a table about tasks names them. */
export function columnsOf(row: Row): Columns | undefined {
  return layoutOf(row).columns;
}

function fieldsByColumn(line: Line, row: Row): Field[] {
  if (row.cells === row.table[0]) return [];
  return layoutOf(row).names.flatMap((name, column) =>
    name ? fieldOf(name, line, row.cells[column]) : [],
  );
}

function fieldOf(name: FieldName, line: Line, cell = ''): Field {
  const [value = '', ...more] = cell.split(/<br ?\/?>/i);
  const block = more.map((text): Line => ({ kind: 'text', number: line.number, text }));
  return { name, line: line.number, value: value.trim(), block };
}

/** The fields in a task's own tables: a label and a value in each row, or labels above one row of values. */
export function readTableFields(body: Line[]): Field[] {
  return body.flatMap((line) => {
    if (!line.row) return [];
    const { cells, table } = line.row;
    const { isByRow, columns, names } = layoutOf(line.row);
    if (isByRow) {
      const name = fieldNamed(cells[0] ?? '');
      return name ? fieldOf(name, line, cells[1]) : [];
    }
    const isOwn = table.length === 2 && names.some((name) => name && !CASTING.includes(name));
    if (columns && !isOwn) return [];
    return fieldsByColumn(line, line.row).filter(({ name }) => isOwn || name === 'files');
  });
}

export interface OverviewRow {
  /** The cell that names the row's tasks. */
  tasks: string;
  fields: Field[];
}

/** The rows of tables such as a Wave Plan or a dependency matrix. */
export function readOverview(shared: Line[]): OverviewRow[] {
  return shared.flatMap((line) => {
    const columns = line.row && columnsOf(line.row);
    if (!line.row || !columns) return [];
    const fields = fieldsByColumn(line, line.row).filter(
      ({ name }) => name === 'status' || !CASTING.includes(name),
    );
    return fields.length > 0
      ? { tasks: plainText(line.row.cells[columns.task] ?? ''), fields }
      : [];
  });
}
