// Messages that kept sends by itself: about runs and jobs.
import fs from 'node:fs';
import path from 'node:path';
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import { BadInput } from '../errors.js';
import type { MessageRef } from '../protocol/delivery.js';
import {
  ATTRIBUTES,
  SHARED_QUEUE,
  WORKFLOW_TASK_TIMEOUT_MS,
  WORKFLOWS,
} from '../protocol/names.js';
import { JsonFile, listFolder, removeFolder } from '../storage/files.js';
import type { Home } from '../storage/home.js';
import { messageId, receiptsOf } from './courier.js';
import { Inbox } from './inbox.js';
import type { Message } from './transport.js';

const DAY_MS = 86_400_000;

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
    const ages: [string, number][] = [
      [this.home.path('messages', 'outbox'), 90],
      [this.home.path('messages', 'commands'), 1],
      [receiptsOf(this.home), 90],
      [new Inbox(this.home).read, 90],
    ];
    for (const [folder, days] of ages) {
      for (const file of listFolder(folder).map((name) => path.join(folder, name))) {
        const stat = await fs.promises.stat(file).catch(() => undefined);
        if (stat && Date.now() - stat.mtimeMs > days * DAY_MS) await removeFolder(file);
      }
    }
  }

  private fileOf(id: string): JsonFile<Message> {
    return new JsonFile(this.home.path('messages', 'outbox', `${id}.json`));
  }
}
