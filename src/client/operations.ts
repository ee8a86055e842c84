// The operations that HTTP and MCP offer, each with its schemas and its one call of the client.
import * as z from 'zod';
import { checkInAt } from '../commitments/terms.js';
import type { Commitment } from '../protocol/commitment.js';
import { newCommitment, type Pass, type Reminders } from './commitments.js';
import type { Kept } from './kept.js';
import type { RunSummary } from './list.js';
import { newMessage, type Sent, type TopicSummary } from './topics.js';

export interface Operation<Input extends z.ZodObject = z.ZodObject> {
  /** Its name as an MCP tool. */
  name: string;
  route: `${'GET' | 'POST' | 'PATCH'} /${string}`;
  creates?: boolean;
  description: string;
  input: Input;
  output: z.ZodType;
  call(kept: Kept, input: z.output<Input>): unknown;
}

function operation<Input extends z.ZodObject, Output>(
  definition: Operation<Input> & {
    output: z.ZodType<Output>;
    call(kept: Kept, input: z.output<Input>): NoInfer<Output> | Promise<NoInfer<Output>>;
  },
): Operation {
  return definition;
}

const instant = z.iso.datetime();
const text = z.string().nullable();
const nothing = z.strictObject({});
const byId = z.strictObject({ id: z.string().describe("The commitment's id") });
const flag = z.union([z.boolean(), z.stringbool()]);

const commitmentShape = z.object({
  id: z.string(),
  text: z.string(),
  topic: z.string(),
  status: z.enum(['pending', 'delivered', 'withdrawn']),
  checkInAt: instant,
  checkInReminderAttempts: z.int(),
  checkInReminderSentAt: instant.nullable(),
  checkInReminderFailedAt: instant.nullable(),
  checkInReminderError: text,
  everyMs: z.number().nullable(),
  nudges: z.int(),
  run: text,
  createdAt: instant,
  closedAt: instant.nullable(),
});
const commitment: z.ZodType<Commitment> = commitmentShape;
const reminders: z.ZodType<Reminders> = z.object({
  dryRun: z.boolean(),
  pending: z.array(commitment),
  undelivered: z.array(commitment),
});
const pass: z.ZodType<Pass> = z.object({
  ran: z.literal(true),
  dryRun: z.boolean(),
  due: z.int(),
  sent: z.int(),
  failed: z.int(),
  wouldSend: z.int(),
  gaveUp: z.int(),
  capped: z.int(),
});
const runState = z.enum(['running', 'paused', 'succeeded', 'failed', 'cancelled', 'terminated']);
const runSummary: z.ZodType<RunSummary> = z.object({
  id: z.string(),
  state: runState,
  plan: text,
  repository: text,
  branch: text,
  host: text,
  summary: text,
  startedAt: instant,
  endedAt: instant.nullable(),
});
const run = z.object({
  id: z.string(),
  state: runState,
  branch: z.string(),
  report: z.string(),
  tasks: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      state: z.string(),
      reason: text,
      detail: text,
      commit: text,
    }),
  ),
});
const job = z.object({
  name: z.string(),
  enabled: z.boolean(),
  schedule: z.string(),
  timezone: z.string(),
  next: instant.nullable(),
  last: z
    .object({
      outcome: z.enum(['succeeded', 'skipped', 'failed', 'running']),
      reason: text,
      startedAt: instant,
    })
    .nullable(),
});
const topic: z.ZodType<Omit<TopicSummary, 'type'>> = z.object({
  name: z.string(),
  type: z.string(),
  quiet: text,
  problem: text,
});
const sent: z.ZodType<Sent> = z.object({ id: z.string(), topic: z.string(), sentAt: instant });

/** A route with a fixed name stands before one that takes an id in that place. */
export const OPERATIONS: Operation[] = [
  operation({
    name: 'commitment_add',
    route: 'POST /commitments',
    creates: true,
    description:
      'Register a dated promise, such as "I will report back by Friday". Its topic is reminded when the date comes, long after this conversation has ended.',
    input: newCommitment,
    output: commitmentShape.extend({ warnings: z.array(z.string()) }),
    call: (kept, input) => kept.commitments.add(input),
  }),
  operation({
    name: 'commitment_list',
    route: 'GET /commitments',
    description: 'List commitments: undelivered reminders first, then by date.',
    input: z.strictObject({ open: flag.optional().describe('Leave out the closed ones') }),
    output: z.array(commitment),
    call: (kept, input) => kept.commitments.list(input),
  }),
  operation({
    name: 'reminder_list',
    route: 'GET /commitments/check-in-reminder',
    description: 'The reminders that are still to be sent, and those that have failed.',
    input: nothing,
    output: reminders,
    call: (kept) => kept.commitments.reminders(),
  }),
  operation({
    name: 'reminder_pass',
    route: 'POST /commitments/check-in-reminder/pass',
    description:
      'Have up to 25 due, unsent reminders make their next attempt now. Reminders fire without this.',
    input: nothing,
    output: pass,
    call: (kept) => kept.commitments.pass(),
  }),
  operation({
    name: 'commitment_show',
    route: 'GET /commitments/:id',
    description: 'Show one commitment.',
    input: byId,
    output: commitment,
    call: (kept, { id }) => kept.commitments.show(id),
  }),
  operation({
    name: 'commitment_reschedule',
    route: 'PATCH /commitments/:id',
    description: "Move a commitment's date. The new date gets a reminder of its own.",
    input: byId.extend({ checkInAt }),
    output: commitment,
    call: (kept, input) => kept.commitments.reschedule(input.id, input.checkInAt),
  }),
  ...(
    [
      ['deliver', 'Close a commitment whose promise has been kept.'],
      ['withdraw', 'Close a commitment whose promise is off.'],
      ['resend', 'Send the reminder of a due commitment again, with five new attempts.'],
    ] as const
  ).map(([verb, description]) =>
    operation({
      name: `commitment_${verb}`,
      route: `POST /commitments/:id/${verb}`,
      description,
      input: byId,
      output: commitment,
      call: (kept, { id }) => kept.commitments[verb](id),
    }),
  ),
  operation({
    name: 'topic_list',
    route: 'GET /topics',
    description: 'List the topics that reminders and messages can go to.',
    input: nothing,
    output: z.array(topic),
    call: (kept) => kept.topics.list(),
  }),
  operation({
    name: 'topic_send',
    route: 'POST /topics/:topic/messages',
    description:
      'Send plain text to a topic now. Text with a credential is refused. Text with an internal path, id or address is refused until you acknowledge that.',
    input: newMessage,
    output: sent,
    call: (kept, input) => kept.topics.send(input.topic, input.text, input.acknowledge),
  }),
  operation({
    name: 'job_list',
    route: 'GET /jobs',
    description: "List this machine's scheduled jobs, with the next and the last firing of each.",
    input: z.strictObject({ all: flag.optional().describe("Also list kept's own") }),
    output: z.array(job),
    call: (kept, input) => kept.jobs.list(input),
  }),
  operation({
    name: 'decision_quality',
    route: 'GET /decision-quality',
    description: "How often kept's own judgments were right.",
    input: nothing,
    output: z.object({
      points: z.array(
        z.object({
          name: z.string(),
          gradingPosture: z.string(),
          decisions: z.int(),
          right: z.int(),
          wrong: z.int(),
          unknown: z.int(),
        }),
      ),
      droppedByBudget: z.int(),
    }),
    call: (kept) => kept.decisions(),
  }),
  operation({
    name: 'capability_registry',
    route: 'GET /capability-registry',
    description: 'The agents and tools of each machine, as last probed.',
    input: nothing,
    output: z.object({
      scanState: z.string(),
      capabilities: z.array(z.object({ host: z.string(), name: z.string(), status: z.string() })),
    }),
    call: (kept) => kept.capabilities(),
  }),
  operation({
    name: 'run_list',
    route: 'GET /runs',
    description: 'List runs of plans, the open ones first.',
    input: z.strictObject({ limit: z.coerce.number<number>().int().min(1).max(10_000).optional() }),
    output: z.array(runSummary),
    call: (kept, input) => kept.runs(input),
  }),
  operation({
    name: 'run_show',
    route: 'GET /runs/:run',
    description: 'Show where a run and each of its tasks stand.',
    input: z.strictObject({ run: z.string().describe("The run's id, or the path of its plan") }),
    output: run,
    call: async (kept, input) => (await kept.find(input.run)).show(),
  }),
];
