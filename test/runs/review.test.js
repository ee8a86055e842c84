import { sharedMachine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { Project, reportOf } from '../support/project.js';

const machine = sharedMachine();
const verdict = (...findings) => `echo 'VERDICT: ${JSON.stringify({ findings })}'`;
const WEEDS = {
  severity: 'blocking',
  title: 'The bed has weeds',
  detail: 'Pull them.',
  file: '1.txt',
  line: 1,
};

function reviewed(defects, tasks = [{}]) {
  return new Project(machine, tasks, { settings: { review: true } })
    .when('review-plan.review', verdict())
    .when('review-defects.review', defects);
}

test('reviewers read the whole diff side by side, and what they change is dropped', async () => {
  const project = reviewed(`mark defects; await plan; touch meddled; ${verdict()}`, chainOf(2));
  project.when('review-plan.review', `mark plan; await defects; ${verdict()}`);
  const run = await project.run();
  expect(project.prompt('review-plan.review')).toMatch(
    /Task 2: Step 2[^]*\+\+\+ b\/1\.txt[^]*\+\+\+ b\/2\.txt/,
  );
  expect(project.filesOn()).toEqual(['1.txt', '2.txt']);
  expect(reportOf(run)).toContain('The review left no finding open.');
});

test('a finding goes to the fixer, lands through the gates, and is reviewed again', async () => {
  const project = reviewed(`if [ -e weeded ]; then ${verdict()}; else ${verdict(WEEDS)}; fi`).when(
    'review-fix.fix',
    'if [ -e bug ]; then rm bug; else mark asked "$(grep -c "Pull them" "$SCENE/review-fix.fix.prompt")"; touch weeded bug; fi',
  );
  const run = await project.run();
  expect(project.marks('asked')).toEqual(['1']);
  expect(project.landedIds()).toEqual(['1', 'review-fix']);
  expect([project.filesOn(), run.review.findings]).toEqual([['1.txt', 'weeded'], []]);
});

test.each([
  ['blocking', 1],
  ['minor', 0],
])('a %s finding that two rounds leave open leads the report', async (severity, code) => {
  const project = reviewed(verdict({ ...WEEDS, severity }));
  const run = await project.run(code);
  expect(project.turns().filter((turn) => turn === 'review-defects.review')).toHaveLength(2);
  expect(/^## .*\n\n.*/m.exec(reportOf(run))[0]).toBe(
    `## Open findings\n\n- **${severity}:** The bed has weeds (\`1.txt:1\`). Pull them.`,
  );
});

test.each([
  ['missing', 'echo "Looks good to me."'],
  ['invalid', `echo 'VERDICT: {"approved": true}'`],
  ['only the prompt again', 'cat "$SCENE/review-defects.review.prompt"'],
])('a verdict that is %s is asked for once more, and is never approval', async (_, script) => {
  const project = reviewed(script);
  const run = await project.run(1);
  expect(run.review.steps[1]).toMatchObject({ reason: 'no-verdict', rungs: { nudge: 1 } });
  expect(reportOf(run)).toContain('not approved');
});
