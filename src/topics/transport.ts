import type { Home } from '../storage/home.js';

export interface Message {
  /** The same for every attempt, so that a receiver can drop a repeat. */
  id: string;
  topic: string;
  kind:
    'reminder' | 'nudge' | 'run' | 'job' | 'digest' | 'stop' | 'undelivered' | 'message' | 'test';
  text: string;
  commitmentId?: string;
}

/** How fast a service takes messages. */
export interface Pace {
  /** What the limit applies to, such as one chat. Topics that have it in common share the limit. */
  lane: string;
  gapMs: number;
  /** How many may go at once after a rest. */
  burst?: number;
  atOnce: number;
}

export interface Transport<Settings> {
  pace(topic: Settings): Pace;
  /** Returns only once the service has taken the message. */
  send(topic: Settings, message: Message, home: Home): Promise<void>;
}

/** The send did not happen, and that is no fault of the message or the topic. */
export class MustWait extends Error {
  constructor(
    message: string,
    /** What the provider asks for. Without it, the network is down. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

const CUT = '\n[…]\n';
const KEPT_END = 300;

/** Cuts text to what `fits`, from the middle, since a message ends with what to do. */
export function shorten(text: string, fits: (text: string) => boolean): string {
  if (fits(text)) return text;
  const characters = [...text];
  const end = characters.slice(-KEPT_END).join('');
  const cutAt = (length: number): string => characters.slice(0, length).join('') + CUT + end;
  let [low, high] = [0, characters.length - KEPT_END];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(cutAt(middle))) low = middle;
    else high = middle - 1;
  }
  return cutAt(low);
}
