import { sharedMachine } from '../support/machine.js';
import { chainOf } from '../support/plans.js';
import { Project } from '../support/project.js';

const machine = sharedMachine();

test('a long plan goes on across a new history', async () => {
  const project = new Project(machine, chainOf(160), { settings: { gates: ['true'] } });
  const { id } = await project.run();
  expect(new Set(project.landedIds()).size).toBe(160);
  expect(project.turns()).toHaveLength(160);
  expect(
    await machine.temporal('workflow', 'show', '--workflow-id', id, '--output', 'json'),
  ).toContain('continuedExecutionRunId');
}, 240_000);
