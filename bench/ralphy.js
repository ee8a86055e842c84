// The peer. It runs no gates, and takes its order as groups, so each wave is one.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { Project } from '../test/support/project.js';
import { SLOTS, wavesOf } from './graphs.js';
import { seconds } from './measure.js';

const RALPHY = fileURLToPath(new URL('peer/node_modules/ralphy-cli/bin.js', import.meta.url));

// Stands in for Claude Code. A task's title gives its id and its length.
const AGENT = `#!/bin/sh
set -- $(printf '%s\\n' "$@" | sed -n 's/.*Step \\([0-9]*\\) of \\([0-9]*\\) seconds.*/\\1 \\2/p')
sleep "$2"
echo grown > "$1.txt"
git add "$1.txt" && git commit --quiet --message "Step $1"
echo '{"type": "result", "result": "Done", "usage": {"input_tokens": 1, "output_tokens": 1}}'
`;

export async function timeRalphy(machine, graph) {
  const waves = wavesOf(graph);
  const tasks = graph.map((task, index) => ({
    title: `Step ${index + 1} of ${task.seconds} seconds`,
    completed: false,
    parallel_group: waves[index],
  }));
  tasks.sort((a, b) => a.parallel_group - b.parallel_group);
  const project = new Project(machine, [], { files: { 'tasks.yaml': stringify({ tasks }) } });
  fs.writeFileSync(path.join(project.scene, 'claude'), AGENT, { mode: 0o755 });

  const args = ['--yaml', 'tasks.yaml', '--no-browser', '--parallel', '--max-parallel', SLOTS];
  const env = { ...machine.env, PATH: project.scene + path.delimiter + machine.env.PATH };
  const time = await seconds(() =>
    promisify(execFile)(process.execPath, [RALPHY, ...args], { cwd: project.root, env }),
  );
  const made = project.filesOn('main').filter((name) => /^\d+\.txt$/.test(name)).length;
  if (made !== graph.length) throw new Error(`ralphy merged ${made} of ${graph.length} tasks.`);
  return time;
}
