import { IANAZone } from 'luxon';

export const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
/** No zone changes its clocks and back within this. */
const STRIDE = 16 * DAY;

export interface ClockChange {
  at: number;
  /** The zone's offsets, in milliseconds. */
  before: number;
  after: number;
}

export function* clockChanges(timezone: string, from: number, to: number): Generator<ClockChange> {
  const zone = IANAZone.create(timezone);
  for (let time = from - (from % DAY), before = zone.offset(time); time < to; time += STRIDE) {
    const after = zone.offset(time + STRIDE);
    if (after === before) continue;
    let [low, high] = [time / MINUTE, (time + STRIDE) / MINUTE];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (zone.offset(middle * MINUTE) === before) low = middle;
      else high = middle;
    }
    yield { at: high * MINUTE, before: before * MINUTE, after: after * MINUTE };
    before = after;
  }
}
