// A query does not say whether `{from}` meets a column of instants or one of wall-clock times. Each bound is written
// so that it holds the whole window for either.
import type { Window } from '../../core/ports/reader.ts';
import { fromWallClock, offsetAt, writeOffset } from '../../core/time-zone.ts';
import { DAY, MINUTE, SECOND } from '../../core/units.ts';
import { isRepeated, readingFor } from '../../core/wall-clock.ts';
import type { Dialect } from './address.ts';
import type { SessionOffset } from './connection.ts';
import { writeReading, writeTime } from './values.ts';

type End = 'from' | 'to';

/** The offset at which `from`, as it is written, means the window's start or a little before. */
export function offsetForWindow(window: Window, zone: string): SessionOffset {
  const { from, to } = window;
  // A window from 1970 is an open one.
  if (!from) return { ms: offsetAt(to ?? Date.now(), zone), isNeeded: to !== undefined && isRepeated(to, zone) };
  const ms = Math.ceil((readingFor('from', window, zone) - from) / MINUTE) * MINUTE;
  const isNearChange = offsetAt(from - DAY, zone) !== offsetAt(from + DAY, zone);
  return { ms, isNeeded: isNearChange || (to !== undefined && isRepeated(to, zone)) };
}

/** A `timestamp` ignores the offset, and a `timestamptz` takes it, so the offset makes up for a widened reading. */
function forPostgres(end: End, window: Window, zone: string): string {
  const reading = readingFor(end, window, zone);
  const outwards = end === 'from' ? Math.ceil : Math.floor;
  return writeReading(reading) + writeOffset(outwards((reading - (window[end] as number)) / SECOND) * SECOND);
}

/** A `DATETIME` takes the text as it is, and a `TIMESTAMP` at the session's offset. */
function forMysql(end: End, window: Window, zone: string): string {
  const reading = readingFor(end, window, zone);
  if (end === 'from') return writeReading(reading);
  return writeReading(Math.max(reading, (window.to as number) + offsetForWindow(window, zone).ms));
}

export function writeBound(end: End, window: Window, dialect: Dialect, zone: string): string {
  if (dialect === 'sqlite') return writeTime(window[end] as number, dialect, zone);
  return dialect === 'postgres' ? forPostgres(end, window, zone) : forMysql(end, window, zone);
}

/** For comparing with `refloat_time`, which takes a reading that the clocks show twice for the first of them. */
export function sqliteInstant(end: End, window: Window, zone: string): number {
  return end === 'from' ? fromWallClock(readingFor(end, window, zone), zone) : (window.to as number);
}
