// The part of a commit's message that is for people.
import wrapAnsi from 'wrap-ansi';
import { oneLine } from '../text.js';

const WIDTH = 72;

/** A subject that is too long for one line is cut at a word, and repeated whole in the body. */
export function wordMessage(subject: string, paragraphs: string[]): string {
  const whole = oneLine(subject);
  const [first = ''] = wrapAnsi(whole, WIDTH - 1, { hard: true }).split('\n');
  const fits = whole.length <= WIDTH || first === whole;
  const body = [...(fits ? [] : [whole]), ...paragraphs].map(oneLine).filter(Boolean);
  return [fits ? whole : `${first}…`, ...body.map((text) => wrapAnsi(text, WIDTH))].join('\n\n');
}
