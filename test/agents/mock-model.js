import { LLMock } from '@copilotkit/aimock';

export const TOKENS = { input: 1000, output: 100 };

const USAGE = {
  input_tokens: TOKENS.input,
  prompt_tokens: TOKENS.input,
  promptTokenCount: TOKENS.input,
  output_tokens: TOKENS.output,
  completion_tokens: TOKENS.output,
  candidatesTokenCount: TOKENS.output,
};

/** A model on loopback that speaks each CLI's API, and answers from a list. */
export class MockModel {
  /** The requests of the agent's own loop that got an answer, each as its messages' text. */
  requests = [];
  #answers = [];
  #error;
  #server = new LLMock({ host: '127.0.0.1', port: 0, logLevel: 'silent' });

  async start() {
    this.#server.on({ predicate: () => true }, (request) => this.#answer(request));
    await this.#server.start();
    return this.#server.url;
  }

  stop() {
    return this.#server.stop();
  }

  /** Each answer is a text, `[tool, input]`, or a function of the request's text that gives one. */
  willAnswer(...answers) {
    this.requests = [];
    this.#answers = answers;
    this.#error = undefined;
  }

  willFail(error) {
    this.#error = error;
  }

  async #answer({ tools, messages }) {
    if (this.#error) return this.#error;
    // A CLI's own errands, such as naming the session, come without tools.
    if (!tools?.length) return { content: 'Garden' };

    const text = JSON.stringify(messages);
    this.requests.push(text);
    const next = this.#answers.shift() ?? 'Nothing more to say.';
    const answer = typeof next === 'function' ? await next(text) : next;
    if (answer.error) return answer;
    if (typeof answer === 'string') return { content: answer, usage: USAGE };
    return { toolCalls: [{ name: answer[0], arguments: JSON.stringify(answer[1]) }], usage: USAGE };
  }
}
