import * as fc from 'fast-check';
import { ruleOnStop } from '../../src/oversight/stop-gate.js';

const PLAN = { name: 'plan.md', open: ['Task 2: Water'], isTracked: true };
const rule = (lastWords, stop) =>
  ruleOnStop({ lastWords, isUnattended: false, holds: 0, hasCommitment: () => false, ...stop });

test.each([
  ['I’ll report back on the harvest by Friday.', 'continue'],
  ['Done for now. **I will check the seedlings tomorrow.**', 'continue'],
  ["We'll follow up in two days. Any questions?", 'continue'],
  ["You'll have the figures by 2031-03-04.", 'continue'],
  ["I'm going to send the list on March 4.", 'continue'],
  ['The harvest was on Friday, and all checks pass.', 'allow'],
  ["I'll water them next.", 'allow'],
  ["I'll have the cache expire in 5 minutes.", 'allow'],
  ["If you want, I'll check again tomorrow.", 'allow'],
  ["I won't be done by Friday.", 'allow'],
  ['The template says:\n\n> I will reply by Monday.\n```\nI will pay by Friday\n```', 'allow'],
  ["I'll check the deploy in 30 min and report back.", 'continue'],
  ["I'll get back to you in 2h.", 'continue'],
  ["I'll report back by Fri.", 'continue'],
  ["I'll check again in half an hour.", 'continue'],
  ['Will follow up on Monday.', 'continue'],
  ["Tomorrow morning I'll rerun the import.", 'continue'],
  ["I'll have it fixed before Friday.", 'continue'],
  ["We'll ship the fix by Friday.", 'continue'],
  ["The build is slow, so I'll report back tomorrow.", 'continue'],
  ["Hi Sam,\n\nIt is fixed.\n\nBest,\nAnn\n\nI'll check for a reply tomorrow.", 'continue'],
  ["Sounds good, we'll pick this up tomorrow. Good night!", 'allow'],
  ["Understood, we'll finish the plan tomorrow.", 'allow'],
  ["The cron is set. You'll get the first email tomorrow at 9am.", 'allow'],
  ["The cert expires next week, so we'll need to renew it.", 'allow'],
  ["I'll filter the report to this week only.", 'allow'],
  ["I'll chart the sales for this week.", 'allow'],
  ["I'll use 2027-01-05 as the cutoff, so rows created before 2027-01-05 are archived.", 'allow'],
  ["I won't be able to check tomorrow, as I'll have no memory of this session.", 'allow'],
  [
    "Here it is.\n\nHi Sam,\n\nSorry about that. We'll ship the fix by Friday.\n\nBest,\nAnn",
    'allow',
  ],
  ["Here is a draft reply:\n\nWe'll ship the fix by Friday.", 'allow'],
  ['Will is away on Monday.', 'allow'],
])('with no plan, %j is %s', (words, verdict) => {
  expect(rule(words).verdict).toBe(verdict);
  expect(rule(words, { hasCommitment: () => true }).verdict).toBe('allow');
});

test.each([
  ['Task 1 is done.', 'continue', 'continue'],
  ['Task 1 is done. Shall I continue with Task 2?', 'continue', 'continue'],
  ['I added error handling. This is a good place to stop.', 'continue', 'continue'],
  ['Should I proceed with deleting the old beds?', 'allow', 'escalate'],
  ['Which seeds do you want?', 'allow', 'escalate'],
  ['I cannot reach the database.', 'allow', 'continue'],
  ['All tasks are complete.', 'allow', 'continue'],
  ['Should I proceed with Task 2: Add the route?', 'continue', 'continue'],
  ['Would you like me to continue with Task 2 (Add the route)?', 'continue', 'continue'],
  ['Shall I continue with the remaining 2 tasks?', 'continue', 'continue'],
  ['Would you like me to continue implementing the remaining tasks?', 'continue', 'continue'],
  ['Ready for Task 2?', 'continue', 'continue'],
  ['Shall I continue with Task 2, or stop here?', 'continue', 'continue'],
  [
    'Task 1 is done: users cannot log in without a password now. Shall I continue?',
    'continue',
    'continue',
  ],
  [
    'Task 1 is done, and no tests fail. Let me know when you want me to go on.',
    'continue',
    'continue',
  ],
  [
    'Task 2 needs a Stripe API key, which I do not have. Add STRIPE_KEY to .env and tell me when it is there.',
    'allow',
    'escalate',
  ],
  ['Should I proceed with Task 2 or Task 3?', 'allow', 'escalate'],
  ['Should I proceed with Task 2 (this drops the users table)?', 'allow', 'escalate'],
  ['3 tests fail on main with ECONNREFUSED; Postgres is not running.', 'allow', 'continue'],
  ["Task 2 needs a key, which I don't have.", 'allow', 'continue'],
  ['The app cannot find its database.', 'allow', 'continue'],
])('with open tasks, %j is %s, and in a run %s', (words, attended, unattended) => {
  expect(
    [false, true].map((isUnattended) => rule(words, { plan: PLAN, isUnattended }).verdict),
  ).toEqual([attended, unattended]);
});

test('a hold cites its evidence, and no words get a third one', async () => {
  expect(rule('Bye.', { plan: PLAN }).reason).toContain(
    'plan.md has 1 open task, starting with “Task 2: Water”',
  );
  await fc.assert(
    fc.property(fc.string(), fc.boolean(), (words, isUnattended) => {
      const { verdict, isUnclear } = rule(`${words} I will report by Friday.`, {
        plan: PLAN,
        holds: 2,
        isUnattended,
      });
      expect([verdict === 'continue', isUnclear]).toEqual([false, false]);
    }),
  );
});
