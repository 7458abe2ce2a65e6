import { RefloatError } from './errors.ts';
import { clip } from './key.ts';
import type { Window } from './ports/reader.ts';
import { inWords, say, type Sentence, type Text } from './sentences/index.ts';
import { fromWallClock, instantsShowing, isTimeZone, offsetText, toWallClock } from './time-zone.ts';
import { DAY, HOUR, MINUTE, SECOND, formatDuration, parseDuration } from './units.ts';

const ISO = /^\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;
/** An ISO 8601 date or time, taken apart. */
export interface Stamp {
  /** The clock's reading in milliseconds, counted as if it were UTC. */
  wall: number;
  offsetMs: number | undefined;
  hasTime: boolean;
  /** The digits past the millisecond. */
  finer: string;
}

const digitAt = (text: string, at: number) => text.charCodeAt(at) - 0x30;
const pairAt = (text: string, at: number) => digitAt(text, at) * 10 + digitAt(text, at + 1);

/** NaN for an offset that no place has. */
function offsetOf(zone: string): number | undefined {
  if (zone === '') return undefined;
  if (zone[0] !== '+' && zone[0] !== '-') return 0;
  const hours = pairAt(zone, 1);
  const minutes = zone.length > 3 ? pairAt(zone, zone.length - 2) : 0;
  return hours > 18 || minutes > 59 ? NaN : (zone[0] === '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
}

/** Undefined unless the text is ISO 8601 and names a day and time that exist. It reads by position, for speed. */
export function readStamp(text: string): Stamp | undefined {
  if (!ISO.test(text)) return undefined;
  if (text[12] === ':') return readStamp(`${text.slice(0, 11)}0${text.slice(11)}`);
  const year = pairAt(text, 0) * 100 + pairAt(text, 2);
  const month = pairAt(text, 5);
  const day = pairAt(text, 8);
  const midnight = Date.UTC(year, month - 1, day);
  if (year < 100 || month < 1 || month > 12 || day < 1 || (day > 28 && midnight >= Date.UTC(year, month, 1)))
    return undefined;
  if (text.length === 10) return { wall: midnight, offsetMs: undefined, hasTime: false, finer: '' };

  const hasSeconds = text[16] === ':';
  const hour = pairAt(text, 11);
  const minute = pairAt(text, 14);
  const second = hasSeconds ? pairAt(text, 17) : 0;
  let end = hasSeconds ? 19 : 16;
  let ms = 0;
  if (text[end] === '.' || text[end] === ',') {
    for (end++; digitAt(text, end) >= 0 && digitAt(text, end) <= 9; end++)
      ms += digitAt(text, end) * ([100, 10, 1][end - 20] ?? 0);
  }
  const offsetMs = offsetOf(text.slice(text[end] === ' ' ? end + 1 : end));
  if (hour > 23 || minute > 59 || second > 59 || Number.isNaN(offsetMs)) return undefined;
  return {
    wall: midnight + hour * HOUR + minute * MINUTE + second * SECOND + ms,
    offsetMs,
    hasTime: true,
    finer: text.slice(23, end),
  };
}

export function instantOfStamp(stamp: Stamp, zone = 'UTC'): number {
  return stamp.offsetMs === undefined ? fromWallClock(stamp.wall, zone) : stamp.wall - stamp.offsetMs;
}

/** The time that a record's field holds: ISO 8601 (in `zone` if it has no offset), or Unix seconds or milliseconds. */
export function instantOf(value: unknown, zone?: string): number | undefined {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : value.getTime();
  const stamp = typeof value === 'string' ? readStamp(value) : undefined;
  if (stamp) return instantOfStamp(stamp, zone);
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  // Any smaller number is more likely 20270102, or a spreadsheet's count of days.
  if (/^\d{9,10}(\.\d+)?$/.test(String(value))) return Math.round(Number(value) * SECOND);
  return /^\d{12,13}$/.test(String(value)) ? Number(value) : undefined;
}

/** Gives the name back, or throws if no time zone has it. */
export function checkTimeZone(name: string): string {
  if (isTimeZone(name)) return name;
  throw new RefloatError('invalid_time_zone', `"${clip(name, 60)}" is not a time zone.`, {
    hint: 'Write a name such as Europe/Madrid or UTC.',
  });
}

export interface TimeContext {
  now: number;
  /** Without one, a time of day needs an offset, and a day is a UTC day. */
  zone?: string | undefined;
}

function refuse(message: Sentence, hint = say('error.time.forms')): never {
  throw new RefloatError('invalid_time', message, { hint });
}

function localTime(text: string, wall: number, zone: string | undefined): number {
  if (zone === undefined) refuse(say('error.time.noZone', { text }), say('error.time.noZone.hint'));
  const [first, second] = instantsShowing(wall, zone);
  if (first === undefined) refuse(say('error.time.skipped', { text, zone }), say('error.time.skipped.hint'));
  if (second !== undefined) {
    const offsets = { first: offsetText(first, zone), second: offsetText(second, zone) };
    refuse(say('error.time.twice', { text, zone }), say('error.time.twice.hint', offsets));
  }
  return first;
}

/**
 * A time that a person typed, in Unix milliseconds. A day alone stands for its start, or for its end as `edge` says.
 *
 * @example parseTime('36h', { now: Date.now() })
 */
export function parseTime(typed: string, { now, zone }: TimeContext, edge: 'start' | 'end' = 'start'): number {
  const text = typed.trim();
  if (zone !== undefined) checkTimeZone(zone);
  if (text.toLowerCase() === 'now') return now;
  const ago = parseDuration(text.replace(/^-| ago$/, ''));
  if (ago !== undefined) return now - ago;
  const stamp = readStamp(text);
  const shown = { text: clip(text, 60) };
  if (!stamp) {
    if (ISO.test(text)) refuse(say('error.time.impossible', shown));
    if (/^\d\d?[/.-]\d\d?[/.-]\d/.test(text)) refuse(say('error.time.dayOrMonth', shown));
    refuse(say(/^[\d.]+$/.test(text) ? 'error.time.noUnit' : 'error.time.unreadable', shown));
  }
  if (stamp.hasTime)
    return stamp.offsetMs === undefined ? localTime(shown.text, stamp.wall, zone) : instantOfStamp(stamp);
  return edge === 'start' ? instantOfStamp(stamp, zone) : fromWallClock(stamp.wall + DAY, zone ?? 'UTC') - 1;
}

/** The window between two typed times. An end that was not typed stays open. */
export function parseWindow(
  typed: { from?: string | undefined; to?: string | undefined },
  context: TimeContext,
): Window {
  const from = typed.from === undefined ? undefined : parseTime(typed.from, context);
  const to = typed.to === undefined ? undefined : parseTime(typed.to, context, 'end');
  if (from === undefined || from <= Math.min(to ?? Infinity, context.now)) return { from, to };
  const start = { from: describeTime(from, context.zone) };
  const problem =
    from > context.now
      ? say('error.window.future', start)
      : say('error.window.backwards', { ...start, to: describeTime(to as number, context.zone) });
  throw new RefloatError('invalid_window', problem, { hint: say('error.window.hint') });
}

/** `2027-01-02 22:00:00+01:00`, which `parseTime` reads back. */
export function describeTime(instant: number, zone = 'UTC'): string {
  return `${toWallClock(instant, zone).slice(0, 19).replace('T', ' ')}${zone === 'UTC' ? 'Z' : offsetText(instant, zone)}`;
}

/** `2027-01-02 22:00:00+01:00 to 2027-01-04 10:00:00+01:00 (Europe/Madrid, 1d 12h)` */
export function windowText({ from, to }: Window, zone = 'UTC'): Text {
  if (from === undefined)
    return to === undefined ? say('window.all') : say('window.upTo', { to: describeTime(to, zone) });
  if (to === undefined) return say('window.since', { from: describeTime(from, zone) });
  const details = [zone !== 'UTC' && zone, formatDuration(to - from)].filter(Boolean).join(', ');
  return say('window.between', { from: describeTime(from, zone), to: describeTime(to, zone), details });
}

export function describeWindow(window: Window, zone?: string): string {
  return inWords(windowText(window, zone));
}
