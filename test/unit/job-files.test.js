import * as fc from 'fast-check';
import { afterFiring, HEALTHY } from '../../src/jobs/alerts.js';
import { describeCron, readCron } from '../../src/jobs/cron.js';
import { readCrontab, toJobFile } from '../../src/jobs/crontab.js';
import { readJobFile } from '../../src/jobs/job-file.js';

const read = (keys, body = '') => readJobFile(`---\n${keys}\n---\n${body}`, 'job.md');

test.each([
  ['0 9 * * MON-Fri', { weekdays: [1, 2, 3, 4, 5] }],
  ['0 9 * * 7,0,sunday', { weekdays: [0] }],
  ['0 9 * * fri-sun', { weekdays: [0, 5, 6] }],
  ['0 9 * * 5-7', { weekdays: [0, 5, 6] }],
  [
    '10-40/15 */12 1,1 JULY,dec *',
    { minutes: [10, 25, 40], hours: [0, 12], days: [1], months: [7, 12], isFixedTime: false },
  ],
  ['0 9 1 * 5', { isEitherDay: true }],
  ['0 9 */2 * 5', { isEitherDay: false }],
  ['0 9 30 2 5', { isEitherDay: true }],
  ['@WEEKLY', { minutes: [0], hours: [0], weekdays: [0], isFixedTime: true }],
])('%j is read as Unix cron reads it', (schedule, expected) => {
  expect(readCron(schedule)).toMatchObject(expected);
  expect(describeCron(schedule)).toMatch(/^(?:At|Every) /);
});

test.each([
  ['schedule: 0 9 31 4,6 *\nrun: x', /job.md:2: .*never fire/],
  ['schedule: 0 0 9 * * *\nrun: x', /five fields/],
  ['schedule: 0 24 * * *\nrun: x', /"24" is no hour/],
  ['schedule: 0 9 L * *\nrun: x', /"l" is no day of the month/],
  ['schedule: */0 * * * *\nrun: x', /is no minute/],
  ['run: x', /schedule: expected a cron expression/],
  ['schedule: @daily\nrun: x\ntimezone: Mars/Olympus', /job.md:4: timezone/],
  ['schedule: @daily\nrun: x\nenabled: maybe', /job.md:4: enabled/],
  ['schedule: @daily\nrun: x\nplan: y', /not both/],
  ['schedule: @daily', /nothing to do/],
  ['shedule: 0 1 * * *\nrun: x', /^job.md:2: "shedule" is not a key/],
  ['schedule: @daily\ncommand: x', /^job.md:3: "command" is not a key/],
  ['schedule: @daily\nrun: echo "a #1 b"', /job.md:3: .*starts a comment/],
  ['schedule: @daily\nrun:', /job.md:3: "run" has no value/],
])('%j is refused', (keys, message) => {
  expect(() => read(keys)).toThrow(message);
});

test('a job reads the same as people type it', () => {
  const clean = read('schedule: "*/5 * * * *"\nenabled: false\ncatchUp: never', 'Weed.\nWater.');
  const typed =
    '\n--- \r\nSchedule:   */5  *  * * * # often\r\nENABLED: No\r\ncatch_up: Never\r\n---\r\n\r\nWeed.\r\nWater.\r\n';
  expect(readJobFile(typed, 'job.md')).toEqual(clean);
  expect(clean).toMatchObject({ job: { enabled: false, prompt: 'Weed.\nWater.' }, warnings: [] });
});

test('a comment may follow a command, and hold quotes', () => {
  expect(read(`schedule: @daily\nrun: echo "it's" 'a' # it's "loud"`).job.run).toBe(
    `echo "it's" 'a'`,
  );
});

test('a variable is text as it is typed', () => {
  expect(read('schedule: @daily\nrun: x\nenv: {V: 1.10, MODE: 0755, ON: true}').job.env).toEqual({
    V: '1.10',
    MODE: '0755',
    ON: 'true',
  });
});

test('each key that has no effect gets a warning', () => {
  expect(
    read('schedule: "@daily"\nrun: x\ntags: [a]\nsupervision: tier0\ntoolAllowlist: [Read]')
      .warnings,
  ).toEqual(
    expect.arrayContaining([
      'job.md:5: "supervision" has no effect.',
      expect.stringMatching(/^job.md:6: "toolAllowlist"/),
    ]),
  );
});

describe('a crontab', () => {
  const lines = [
    'MAILTO=me',
    'A = " x ${Y} "',
    '# Nightly',
    String.raw`15 3 * * *	date +\%F # today`,
    'SHELL=/bin/bash',
    'CRON_TZ=Asia/Tokyo',
    String.raw`@daily cat%one%two \% \n`,
    '@reboot start',
    '61 * * * * never',
    'nonsense',
  ];
  const { entries, skipped } = readCrontab(lines.join('\n'), 'UTC');

  test('is carried over line by line, each with the variables above it', () => {
    expect(
      entries.map(({ frontMatter }) => readJobFile(toJobFile(frontMatter), 'job.md').job),
    ).toMatchObject([
      {
        description: 'Nightly',
        run: 'date +%F # today',
        shell: '/bin/sh',
        timezone: 'UTC',
        env: { A: ' x $${Y} ' },
        catchUp: 'never',
      },
      {
        schedule: '@daily',
        run: 'cat',
        stdin: 'one\ntwo % \\n\n',
        shell: '/bin/bash',
        timezone: 'Asia/Tokyo',
      },
    ]);
    expect(skipped.map(({ line }) => line)).toEqual([1, 8, 9, 10]);
  });

  test('gives the same jobs with other line ends, and the same names when lines move', () => {
    expect(readCrontab(lines.join('\r\n'), 'UTC').entries).toEqual(entries);
    expect(readCrontab(lines[6], 'UTC').entries[0].name).toBe(entries[1].name);
  });
});

test('alerts are at most three a day and three a streak, and each streak that was told of has its recovery', async () => {
  const firings = fc.array(
    fc.tuple(
      fc.constantFrom('failed', 'failed', 'failed', 'succeeded', 'skipped'),
      fc.constantFrom(6e4, 36e5, 9e7),
    ),
    { size: 'large' },
  );
  await fc.assert(
    fc.property(firings, (sequence) => {
      let [health, now, story] = [HEALTHY, 0, ''];
      const toldAt = [];
      for (const [outcome, gap] of sequence) {
        const next = afterFiring(health, outcome, (now += gap));
        if (next.alert?.kind === 'failed') toldAt.push(now);
        story += next.alert?.kind[0] ?? { failed: '.', succeeded: 's', skipped: '' }[outcome];
        health = next.health;
      }
      expect(story).not.toMatch(/^s*\.|(?:f\.*){4}|f\.*s|(?:^|[rs])\.*r/);
      expect(toldAt.filter((at, index) => at - toldAt[index - 3] < 864e5)).toEqual([]);
    }),
  );
});
