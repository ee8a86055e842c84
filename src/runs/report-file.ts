import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../errors.js';
import { renderReport } from '../reports/run-report.js';
import { readText } from '../storage/files.js';
import type { Ended, RunFolder } from './run-folder.js';
import { viewOfEnded } from './view.js';

/** Stores how the run ended, and writes its report if it is the plan's newest run. */
export function publishReport(folder: RunFolder, ended: Ended): Ended {
  let published = ended;
  try {
    writeReport(folder, ended);
  } catch (error) {
    removeStale(ended.report);
    const report = folder.plan.report;
    if (report === ended.report) throw error;
    const warning = `Could not write the report to ${ended.report}: ${messageOf(error)}`;
    published = { ...ended, report, warnings: [...ended.warnings, warning] };
    writeReport(folder, published);
  }
  if (JSON.stringify(folder.ended.read()) !== JSON.stringify(published))
    folder.ended.write(published);
  return published;
}

function writeReport(folder: RunFolder, ended: Ended): void {
  if (!folder.isLatest) return;
  const text = renderReport(viewOfEnded(folder, ended));
  if (readText(ended.report) === text) return;
  fs.mkdirSync(path.dirname(ended.report), { recursive: true });
  writeFileAtomic.sync(ended.report, text);
}

/** No report is better than an earlier run's. */
function removeStale(report: string): void {
  try {
    fs.rmSync(report, { force: true });
  } catch {
    // The warning in the run's result says that this file is not its report.
  }
}
