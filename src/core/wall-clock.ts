// A wall-clock time has no offset. When the clocks go back, the readings in a window do not run from that of its start
// to that of its end: 00:50Z to 01:10Z is 02:50 to 02:10 in Madrid. Readings are counted here as if they were UTC.
import type { Window } from './ports/reader.ts';
import { STEP_MS, fromWallClock, instantsShowing, offsetAt } from './time-zone.ts';
import { instantOf, readStamp } from './time.ts';
import { DAY, HOUR } from './units.ts';

/** No clock goes back further. */
const LONGEST_CHANGE_MS = 3 * HOUR;

export const readingAt = (instant: number, zone: string): number => instant + offsetAt(instant, zone);

/** The instants after `from`, up to `to`, at which clocks can change. */
function stepsIn(from: number, to: number): number[] {
  const steps = [];
  for (let step = (Math.floor(from / STEP_MS) + 1) * STEP_MS; step <= to; step += STEP_MS) steps.push(step);
  return steps;
}

/** The reading to ask with for one end of a window, which must have that end: the least or the greatest in it. */
export function readingFor(end: 'from' | 'to', { from = -Infinity, to = Infinity }: Window, zone: string): number {
  const readings = (instants: number[]) => instants.map((instant) => readingAt(instant, zone));
  if (end === 'from') return Math.min(...readings([from, ...stepsIn(from, Math.min(to, from + LONGEST_CHANGE_MS))]));
  const beforeSteps = stepsIn(Math.max(from, to - LONGEST_CHANGE_MS), to).map((step) => step - 1);
  return Math.max(...readings([to, ...beforeSteps]));
}

/** Whether the clocks show this instant's reading twice. */
export function isRepeated(instant: number, zone: string): boolean {
  return instantsShowing(readingAt(instant, zone), zone).length > 1;
}

/** Whether the clocks show `reading` at any time in the window. One that they skip counts as if they had not. */
export function isShownIn(reading: number, { from = -Infinity, to = Infinity }: Window, zone: string): boolean {
  const instants = instantsShowing(reading, zone);
  if (instants.length === 0) instants.push(fromWallClock(reading, zone));
  return instants.some((instant) => instant >= from && instant <= to);
}

/** Whether a record's time can lie in the window, or undefined if it is no time. A day alone stands for all of it. */
export function mayLieIn(value: unknown, window: Window, zone = 'UTC'): boolean | undefined {
  const { from = -Infinity, to = Infinity } = window;
  const stamp = typeof value === 'string' ? readStamp(value) : undefined;
  if (stamp && !stamp.hasTime)
    return fromWallClock(stamp.wall, zone) <= to && fromWallClock(stamp.wall + DAY, zone) > from;
  if (stamp && stamp.offsetMs === undefined) return isShownIn(stamp.wall, window, zone);
  const instant = instantOf(value, zone);
  return instant === undefined ? undefined : instant >= from && instant <= to;
}
