import { RefloatError } from '../core/errors.ts';

const TAB = 9;
const NEWLINE = 10;
const RETURN = 13;
const SPACE = 32;
const QUOTE = 34;
const HASH = 35;
const EQUALS = 61;
const BACKSLASH = 92;

const NANOSECONDS_IN = new Map([
  ...['', 'n', 'ns'].map((unit) => [unit, 1n] as const),
  ...['u', 'us', 'µ', 'µs'].map((unit) => [unit, 1000n] as const),
  ['ms', 1_000_000n],
  ['s', 1_000_000_000n],
  ['m', 60_000_000_000n],
  ['h', 3_600_000_000_000n],
]);

/** A moment as a line's timestamp, in the unit of a request's `precision`. */
export function timestampOf(nanoseconds: bigint, precision: string): string {
  const unit = NANOSECONDS_IN.get(precision);
  if (unit === undefined) throw new RefloatError('unreadable_body', 'The precision must be ns, us, ms, s, m or h.');
  return String(nanoseconds / unit);
}

function skipBlanks(text: Buffer, from: number): number {
  let at = from;
  while (text[at] === SPACE || text[at] === TAB || text[at] === RETURN) at++;
  return at;
}

/** Where the string that starts at `from` closes; `from` itself if it never does. */
function closingQuote(text: Buffer, from: number): number {
  for (let at = from + 1; at < text.length; at += text[at] === BACKSLASH ? 2 : 1) if (text[at] === QUOTE) return at;
  return from;
}

/** The end of a line's series or of its fields. Only a field's value can be quoted. */
function endOfSection(text: Buffer, from: number, isFields: boolean): number {
  let at = from;
  for (; at < text.length; at++) {
    const byte = text[at];
    if (byte === SPACE || byte === NEWLINE || byte === RETURN) break;
    if (byte === BACKSLASH && text[at + 1] !== NEWLINE) at++;
    else if (byte === EQUALS && isFields && text[at + 1] === QUOTE) at = closingQuote(text, at + 1);
  }
  return Math.min(at, text.length);
}

/** Where the fields end in each line that has no timestamp. */
function placesToStamp(text: Buffer): number[] {
  const places: number[] = [];
  let hasPoint = false;
  let hasOther = false;
  for (let at = skipBlanks(text, 0); at < text.length; at = skipBlanks(text, at)) {
    if (text[at] !== HASH && text[at] !== NEWLINE) {
      const fields = skipBlanks(text, endOfSection(text, at, false));
      const end = endOfSection(text, fields, true);
      at = skipBlanks(text, end);
      if (end > fields && (at === text.length || text[at] === NEWLINE)) places.push(end);
      hasPoint ||= text.subarray(fields, end).includes(EQUALS);
      hasOther = true;
    }
    at = text.indexOf(NEWLINE, at) + 1 || text.length;
  }
  // VictoriaMetrics skips what it cannot read, and still answers 204.
  if ((hasOther && !hasPoint) || text.includes(0)) {
    throw new RefloatError('unreadable_body', 'This is not line protocol. A gzip body needs Content-Encoding: gzip.');
  }
  return places;
}

/** Adds `timestamp` to each line that has none. Returns `text` itself if every line has one. */
export function stampLines(text: Buffer, timestamp: string): Buffer {
  const places = placesToStamp(text);
  if (places.length === 0) return text;
  const stamp = Buffer.from(` ${timestamp}`);
  const stamped = Buffer.allocUnsafe(text.length + places.length * stamp.length);
  let read = 0;
  let written = 0;
  for (const place of places) {
    written += text.copy(stamped, written, read, place);
    written += stamp.copy(stamped, written);
    read = place;
  }
  text.copy(stamped, written, read);
  return stamped;
}
