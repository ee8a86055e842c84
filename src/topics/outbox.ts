// Messages that kept sends by itself: about runs and jobs.
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import { BadInput } from '../errors.js';
import type { MessageRef } from '../protocol/delivery.js';
import {
  ATTRIBUTES,
  SHARED_QUEUE,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import { JsonFile, removeOlderThan } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { messageId, receiptsOf } from './courier.js';
import { Inbox } from './inbox.js';
import type { Message } from './transport.js';

export class Outbox {
  constructor(
    private readonly home: Home,
    private readonly client: Client,
    private readonly host: string,
  ) {}

  /** Returns once a workflow has taken the message on. Posting under the same key again does nothing. */
  async post(key: string, message: Omit<Message, 'id'>): Promise<void> {
    const id = messageId(key);
    await this.fileOf(id).once(() => Promise.resolve({ ...message, id }));
    try {
      await this.client.workflow.start(WORKFLOWS.message, {
        workflowId: `${message.kind}-${id}`,
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        taskQueue: SHARED_QUEUE,
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
        args: [{ host: this.host, id, topic: message.topic } satisfies MessageRef],
        typedSearchAttributes: [
          { key: ATTRIBUTES.kind, value: 'message' },
          { key: ATTRIBUTES.topic, value: message.topic },
        ],
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  }

  read(id: string): Message {
    const message = /^msg_\w+$/.test(id) ? this.fileOf(id).read() : undefined;
    if (!message) throw new BadInput('This machine has no such message.');
    return message;
  }

  /** Unread messages in the inbox stay. */
  async prune(): Promise<void> {
    await removeOlderThan(this.home.path('messages', 'commands'), 1);
    for (const folder of [
      this.home.path('messages', 'outbox'),
      receiptsOf(this.home),
      new Inbox(this.home).read,
    ])
      await removeOlderThan(folder, 90);
  }

  private fileOf(id: string): JsonFile<Message> {
    return new JsonFile(this.home.path('messages', 'outbox', `${id}.json`));
  }
}
