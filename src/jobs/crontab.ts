// A user's crontab, as job files.
import path from 'node:path';
import { stringify } from 'yaml';
import { messageOf } from '../errors.js';
import { timeZone } from '../settings/values.js';
import { digest } from '../storage/digest.js';
import { idWords } from '../text.js';
import { readCron } from './cron.js';

export interface CrontabEntry {
  line: number;
  /** The same each time that its schedule and command are imported. */
  name: string;
  frontMatter: Record<string, unknown>;
}

export interface SkippedLine {
  line: number;
  text: string;
  reason: string;
}

const ASSIGNMENT = /^(["']?)([A-Za-z_]\w*)\1\s*=\s*(.*)$/;
const ENTRY = /^(@\w+|\S+(?:[ \t]+\S+){4})[ \t]+(\S.*)$/s;
const MAIL = 'kept sends no mail. A failure goes to the inbox, or to the job\'s "topic".';
const NOT_CARRIED = new Map([
  ['MAILTO', MAIL],
  ['MAILFROM', MAIL],
  ['RANDOM_DELAY', 'kept adds no delay.'],
]);

/** `systemZone` is the one that cron itself goes by. */
export function readCrontab(
  source: string,
  systemZone: string,
): { entries: CrontabEntry[]; skipped: SkippedLine[] } {
  const entries: CrontabEntry[] = [];
  const skipped: SkippedLine[] = [];
  const variables = new Map<string, string>();
  const uses = new Map<string, number>();
  let comment: string | undefined;

  for (const [index, written] of source.split(/\r\n?|\n/).entries()) {
    const [line, text] = [index + 1, written.trim()];
    const description = comment;
    comment = /^#+\s*(.*)/.exec(text)?.[1];
    if (!text || comment !== undefined) continue;

    const [, , variable, value = ''] = ASSIGNMENT.exec(text) ?? [];
    if (variable) {
      variables.set(variable, /^(["']).*\1$/.test(value) ? value.slice(1, -1) : value);
      const reason = NOT_CARRIED.get(variable);
      if (reason && variables.get(variable)) skipped.push({ line, text, reason });
      continue;
    }
    try {
      const frontMatter = toFrontMatter(text, variables, systemZone);
      const name = nameOf(frontMatter.schedule, frontMatter.run);
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      entries.push({
        line,
        name: use > 1 ? `${name}-${use}` : name,
        frontMatter: { description: description || undefined, ...frontMatter },
      });
    } catch (error) {
      skipped.push({ line, text, reason: messageOf(error) });
    }
  }
  return { entries, skipped };
}

function toFrontMatter(
  text: string,
  variables: Map<string, string>,
  systemZone: string,
): Record<string, unknown> & { schedule: string; run: string } {
  const [, fields, rest] = ENTRY.exec(text) ?? [];
  if (!fields || !rest)
    throw new Error('This is neither a variable nor a schedule with a command.');
  readCron(fields);
  const zone = timeZone.safeParse(variables.get('CRON_TZ') || systemZone);
  if (!zone.success) throw new Error('The CRON_TZ above it is not a time zone.');
  const [run = '', ...input] = splitAtPercents(rest);
  if (!run.trim()) throw new Error('It has no command.');

  // cron takes a value as it stands, and a job would fill in a ${NAME}.
  const env = [...variables].flatMap(([name, value]) =>
    name === 'CRON_TZ' || NOT_CARRIED.has(name)
      ? []
      : [[name, value.replaceAll('${', () => '$${')]],
  );
  return {
    schedule: fields.replace(/\s+/g, ' '),
    timezone: zone.data,
    run,
    stdin: input.length > 0 ? input.join('\n').replace(/(?<!\n)$/, '\n') : undefined,
    shell: variables.get('SHELL') || '/bin/sh',
    cwd: variables.get('HOME') || '~',
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
    catchUp: 'never',
    timeout: '7d',
  };
}

/** To cron, the first `%` ends the command, and each one after it ends a line of its input. `\%` is a percent sign. */
function splitAtPercents(text: string): string[] {
  const parts = [''];
  for (const [piece] of text.matchAll(/\\.|./gs)) {
    if (piece === '%') parts.push('');
    else parts[parts.length - 1] += piece === '\\%' ? '%' : piece;
  }
  return parts;
}

function nameOf(schedule: string, run: string): string {
  const words =
    run
      .replace(/^cd \S+ *(?:&&|;) */, '')
      .split(/[>|;&]/)[0]
      ?.split(/\s+/) ?? [];
  const telling = words
    .filter((part) => !/^-|=/.test(part))
    .slice(0, 2)
    .map((part) => path.posix.parse(part).name);
  return `${idWords(telling.join(' '), 30) || 'cron'}-${digest(`${schedule}\n${run}`, 6)}`;
}

export function toJobFile(frontMatter: Record<string, unknown>): string {
  return `---\n${stringify(frontMatter, { lineWidth: 0 })}---\n`;
}
