// Plans with a table row for each task.
import { ID, readNumberLabel, readTaskLabel } from '../labels.js';
import { plainText, type Line } from '../markdown.js';
import { columnsOf } from '../tables.js';
import { enter, headingOn, type Heading, type Sections } from './shape.js';

const WHOLE_ID = new RegExp(`^${ID}$`, 'i');

export function readTableTasks(lines: Line[]): Sections {
  const sections: Sections = { tasks: [], shared: lines };
  let outline: Heading[] = [];
  for (const line of lines) {
    const heading = headingOn(line);
    if (heading) outline = enter(outline, heading);
    const columns = line.row && columnsOf(line.row);
    if (!line.row || columns?.title === undefined || line.row.cells === line.row.table[0]) continue;

    const [name = '', title = ''] = [columns.task, columns.title].map((column) =>
      plainText(line.row?.cells[column] ?? ''),
    );
    const label =
      WHOLE_ID.test(name) && columns.task !== columns.title
        ? { id: name, title }
        : (readTaskLabel(name) ?? readNumberLabel(name));
    if (label)
      sections.tasks.push({ ...label, heading: line, body: [], under: outline, parts: [] });
  }
  return sections;
}
