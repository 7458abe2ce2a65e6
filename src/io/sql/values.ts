import { exactValue } from '../../core/decimal.ts';
import { offsetText, toWallClock } from '../../core/time-zone.ts';
import { instantOfStamp, readStamp } from '../../core/time.ts';
import { readingAt } from '../../core/wall-clock.ts';
import type { Dialect } from './address.ts';

export type ReadCell<Raw> = (raw: Raw) => unknown;

/** NaN and Infinity stay text, since JSON has no such numbers. */
export const readNumeric = (text: string): unknown => (/\d$/.test(text) ? exactValue(text) : text);

/** ISO 8601 in UTC, with microseconds where there are any. `zone` is a name, or an offset in milliseconds. */
export function readTime(text: string, zone: string | number): string {
  const stamp = readStamp(text);
  if (!stamp?.hasTime) return text;
  const instant = typeof zone === 'number' ? stamp.wall - zone : instantOfStamp(stamp, zone);
  return `${toWallClock(instant, 'UTC')}${/[1-9]/.test(stamp.finer) ? stamp.finer.padEnd(3, '0') : ''}Z`;
}

/** A wall-clock reading, counted as if it were UTC, as `2027-01-02 22:00:00.000`. */
export const writeReading = (reading: number): string => toWallClock(reading, 'UTC').replace('T', ' ');

/** An instant as the database should be given it, for a column with a time zone or without. */
export function writeTime(instant: number, dialect: Dialect, zone: string, finer = ''): string {
  if (dialect === 'sqlite') return `${toWallClock(instant, 'UTC')}${finer}Z`;
  const wall = writeReading(readingAt(instant, zone)) + finer.slice(0, 3);
  return dialect === 'mysql' ? wall : wall + offsetText(instant, zone);
}

/** Converts rows in place. A column without a reader is left as it is. */
export function readCells<Raw>(rows: unknown[][], readers: (ReadCell<Raw> | undefined)[]): unknown[][] {
  readers.forEach((read, at) => {
    if (read) for (const row of rows) if (row[at] !== null) row[at] = read(row[at] as Raw);
  });
  return rows;
}
