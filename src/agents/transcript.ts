import { sumUsage, type Usage } from '../protocol/usage.js';
import type { Happening, Trouble } from './adapter.js';
import { ADAPTERS, readLine } from './adapters.js';
import type { CliName } from './names.js';

/** kept prints this before each start of a CLI, since a log can hold several. */
export const START_LINE = '{"type":"kept.start"}';

const MAX_DENIED = 20;
const MAX_TEXT = 200_000;
/** Codex reconnects for ever. */
const HOPELESS_RETRIES = 12;
const NOTHING: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

/** What an agent CLI's event stream amounts to. Only its own fields count, never what a tool printed. */
export class Transcript {
  session: string | undefined;
  /** Of the latest start. */
  hasSession = false;
  /** Whether it got anywhere. Not every CLI can resume a session that did not. */
  hasBegun = false;
  /** Its latest message. */
  lastWords = '';
  end: 'finished' | Trouble | undefined;
  /** The last lines that were no event. */
  readonly noise: string[] = [];
  readonly denied = new Set<string>();
  /** The CLI's latest report, of which the running totals are the next turn's starting point. */
  totals: Usage | undefined;
  private limit: Partial<Trouble> | undefined;
  /** Since the model last answered. */
  private retries: Trouble[] = [];
  private reported: Usage | undefined;
  private readonly unreported = new Map<string, Usage>();
  private isSpeaking = false;
  private readonly calls = new Map<string, string>();

  constructor(
    private readonly cli: CliName,
    totalsBefore?: Usage,
  ) {
    this.totals = totalsBefore;
  }

  /** What this log adds to the session. */
  get usage(): Usage | undefined {
    return sumUsage([this.reported, ...this.unreported.values()]);
  }

  read(line: string): void {
    if (line === START_LINE) {
      Object.assign(this, {
        end: undefined,
        limit: undefined,
        retries: [],
        hasSession: false,
        reported: this.usage,
      });
      this.unreported.clear();
      this.noise.length = 0;
      return;
    }
    const happenings = readLine(this.cli, line);
    if (
      !happenings &&
      line.trim() &&
      !/^\s+at /.test(line) &&
      this.noise.push(line.slice(0, 2000)) > 12
    )
      this.noise.shift();
    for (const happening of happenings ?? []) this.apply(happening);
  }

  private apply(happening: Happening): void {
    if (happening.kind === 'said' || happening.kind === 'did') {
      this.end = undefined;
      this.retries = [];
    }
    this.hasBegun ||= happening.kind === 'did' || happening.kind === 'finished';
    switch (happening.kind) {
      case 'session':
        this.session = happening.id;
        this.hasSession = true;
        return;
      case 'said':
        this.lastWords = (
          (happening.isFragment && this.isSpeaking ? this.lastWords : '') + happening.text
        ).slice(-MAX_TEXT);
        this.isSpeaking = true;
        return;
      case 'did':
        this.isSpeaking = false;
        if (happening.id) this.calls.set(happening.id, happening.what.slice(0, 300));
        return;
      case 'denied':
        if (this.denied.size < MAX_DENIED)
          this.denied.add(
            happening.what?.slice(0, 300) ?? this.calls.get(happening.id ?? '') ?? 'a tool',
          );
        return;
      case 'used':
        this.count(happening.usage);
        return;
      case 'using':
        this.unreported.set(happening.id, happening.usage);
        return;
      case 'limited':
        this.limit = { kind: 'quota', resetsAt: happening.resetsAt };
        return;
      case 'retrying':
        if (this.retries.push(happening.trouble) >= HOPELESS_RETRIES) this.end = happening.trouble;
        return;
      case 'finished':
        this.end = 'finished';
        this.lastWords = happening.text?.slice(-MAX_TEXT) || this.lastWords;
        return;
      case 'failed':
        this.end = happening.trouble;
        return;
    }
  }

  /** Why it stopped without finishing, as far as it has said. */
  trouble(): Trouble | undefined {
    const retried = this.retries.at(-1);
    const told = typeof this.end === 'object' ? this.end : retried;
    if (!told && !this.limit) return undefined;
    // A CLI retries only what may pass, so failing after that is an outage unless it says otherwise.
    const status = told?.status ?? (retried && (retried.status ?? 503));
    return { message: '', ...told, status, ...this.limit };
  }

  private count(reported: Usage): void {
    const added = { ...reported };
    for (const key of ADAPTERS[this.cli].runningTotals) {
      const [now, before] = [reported[key], (this.totals ?? NOTHING)[key] ?? 0];
      // A total that has shrunk has started again from zero.
      if (now !== null && now >= before) added[key] = now - before;
    }
    this.reported = sumUsage([this.reported, added]);
    this.unreported.clear();
    // A start that failed at once reports zeros, and the session's totals stand.
    if (reported.inputTokens > 0 || reported.costUsd) this.totals = reported;
  }
}
