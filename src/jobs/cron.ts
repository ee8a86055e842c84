// A cron expression, as Unix cron reads it.
import { CronExpressionParser } from 'cron-parser';
import cronstrue from 'cronstrue';
import { BadInput, messageOf } from '../errors.js';

export interface Cron {
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  /** Sunday is 0. */
  weekdays: number[];
  /** A day matches by its date or by its weekday, unless one of those fields starts with a star. */
  isEitherDay: boolean;
  /** It names its times of day, and so runs once when the clocks change. With a star in them, it follows the clock. */
  isFixedTime: boolean;
}

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

const FIELDS = ['minute', 'hour', 'dayOfMonth', 'month', 'dayOfWeek'] as const;
const FIELD_NAMES = ['minute', 'hour', 'day of the month', 'month', 'day of the week'];
/** The library also knows L, W, # and H, which Unix cron does not. */
const UNIX_ITEM = /^(?:\*|(?:\d{1,2}|[a-z]{3})(?:-(?:\d{1,2}|[a-z]{3}))?)(?:\/\d{1,3})?$/;
const LONG_NAME =
  /\b([a-z]{3})(?:day|sday|nesday|rsday|urday|uary|ruary|ch|il|e|y|ust|tember|ober|ember)\b/g;
const MONTH_LENGTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function fieldsOf(schedule: string): string[] {
  const text = schedule.trim().toLowerCase();
  const fields = (NICKNAMES.get(text) ?? text).replace(LONG_NAME, '$1').split(/\s+/);
  if (text === '@reboot') throw new BadInput('@reboot is no time, and a job needs one.');
  if (fields.length !== 5)
    throw new BadInput(
      `A schedule has five fields (minute, hour, day, month, weekday), or is one of ${[...NICKNAMES.keys()].join(', ')}.`,
    );
  // At the end of a range of weekdays, Sunday is 7.
  return fields.with(4, fields[4]?.replace(/\b(?!sun|0)(\w+)-(?:sun|0)\b/g, '$1-7') ?? '');
}

export function readCron(schedule: string): Cron {
  const fields = fieldsOf(schedule);
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = fields.map(valuesOf);
  const isStar = (index: number): boolean => fields[index]?.startsWith('*') ?? false;
  const cron = {
    minutes,
    hours,
    days,
    months,
    weekdays,
    isEitherDay: !isStar(2) && !isStar(4),
    isFixedTime: !isStar(0) && !isStar(1),
  };
  if (
    cron.isEitherDay ||
    months.some((month) => Number(days[0]) <= Number(MONTH_LENGTHS[month - 1]))
  )
    return cron;
  throw new BadInput('This schedule can never fire: none of its months has such a day.');
}

/** Item by item, since the library refuses a value that comes twice, and 30 February even beside a weekday. */
function valuesOf(field: string, index: number): number[] {
  const name = FIELDS[index] ?? 'minute';
  const values = field.split(',').flatMap((item) => {
    try {
      if (!UNIX_ITEM.test(item)) throw new Error('expected a number, a name, a range or a step');
      const alone = FIELDS.map((other) => (other === name ? item : '*')).join(' ');
      return CronExpressionParser.parse(alone).fields[name].values.map(Number);
    } catch (cause) {
      throw new BadInput(
        `"${item.slice(0, 40)}" is no ${FIELD_NAMES[index]}: ${messageOf(cause).replace(/^\w+ error, /, '')}.`,
        { cause },
      );
    }
  });
  return [...new Set(name === 'dayOfWeek' ? values.map((day) => day % 7) : values)].sort(
    (a, b) => a - b,
  );
}

/** `wall` is a time on the wall clock, written as if in UTC. */
export function matchesDay(cron: Cron, wall: Date): boolean {
  const [byDate, byWeekday] = [
    cron.days.includes(wall.getUTCDate()),
    cron.weekdays.includes(wall.getUTCDay()),
  ];
  return (
    cron.months.includes(wall.getUTCMonth() + 1) &&
    (cron.isEitherDay ? byDate || byWeekday : byDate && byWeekday)
  );
}

export function describeCron(schedule: string): string {
  return cronstrue.toString(fieldsOf(schedule).join(' '), {
    use24HourTimeFormat: true,
    logicalAndDayFields: !readCron(schedule).isEitherDay,
  });
}
