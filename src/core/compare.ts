import { decimalOf } from './decimal.ts';
import { exactAt, isRecord } from './json.ts';
import { toWallClock } from './time-zone.ts';
import { instantOfStamp, readStamp } from './time.ts';
import { MINUTE } from './units.ts';
import { storedUuid } from './uuid.ts';

export interface CompareOptions {
  /** The zone of times that carry no offset. UTC unless set. */
  zone?: string | undefined;
  /** Empty text differs from no value. Otherwise they agree, because files and many APIs cannot tell them apart. */
  keepsEmptyText?: boolean | undefined;
}

/** A compared field on which two records disagree, with both values in canonical form. */
export interface FieldDifference {
  field: string;
  left: string;
  right: string;
}

const SEPARATOR = '\x1f';
const ESCAPE = '\x1e';
const EMPTY_TEXT = '""';
/** V8 fails this without reading a text that it keeps in one byte a character. */
const PAST_LATIN_1 = /[\u0100-\uffff]/;

function canonicalTime(text: string, zone = 'UTC'): string | undefined {
  const stamp = readStamp(text);
  if (!stamp?.hasTime) return undefined;
  const instant = instantOfStamp(stamp, zone);
  const finer = stamp.finer && stamp.finer.replace(/0+$/, '');
  if (instant % (15 * MINUTE) === 0 && !finer) {
    // A day equals its own midnight, which is how a column of times stores it.
    const wall = toWallClock(instant, zone);
    if (wall.endsWith('T00:00:00.000')) return wall.slice(0, 10);
  }
  const isSpelledSo =
    text.length === 24 && text[10] === 'T' && text[13] === ':' && text[19] === '.' && text[23] === 'Z';
  return isSpelledSo ? text : `${toWallClock(instant, 'UTC')}${finer}Z`;
}

/** An accent can be stored with its letter or after it, as macOS does, and a space can be a no-break one. Both look the same. */
export function asItLooks(text: string): string {
  if (!PAST_LATIN_1.test(text)) return text.includes('\xa0') ? text.replaceAll('\xa0', ' ') : text;
  return text.normalize().replace(/[\xa0\u2007\u202f]/g, ' ');
}

function canonicalText(text: string, options: CompareOptions): string {
  if (text === '') return options.keepsEmptyText ? EMPTY_TEXT : '';
  if (text === 'true' || text === 'false') return text === 'true' ? '1' : '0';
  if (text.length === 36 && text[8] === '-') return storedUuid(text) ?? asItLooks(text);
  if (text.charCodeAt(0) > 0x39) return asItLooks(text);
  return (text[4] === '-' ? canonicalTime(text, options.zone) : decimalOf(text)) ?? asItLooks(text);
}

/**
 * A value as text that is equal exactly when the values mean the same: amounts by value (`10.50` and `10.5`), times
 * by instant, `true` as 1, objects in any order of keys. Other text is compared as it is, so `007` is not `7`.
 */
export function canonical(value: unknown, options: CompareOptions = {}): string {
  if (typeof value === 'string') return canonicalText(value, options);
  if (typeof value === 'number' || typeof value === 'bigint') return decimalOf(value) ?? String(value);
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (value instanceof Date) return canonical(value.toJSON(), options);
  const nested = (item: unknown) => {
    const text = canonical(item, options);
    return Array.isArray(item) || (isRecord(item) && !(item instanceof Date)) ? text : JSON.stringify(text);
  };
  if (Array.isArray(value)) return `[${value.map((_, at) => nested(exactAt(value, at))).join(',')}]`;
  if (!isRecord(value)) return '';
  const members = Object.keys(value)
    .sort()
    .map((name) => [JSON.stringify(name), nested(exactAt(value, name))]);
  return `{${members.flatMap(([name, text]) => (text === '""' ? [] : `${name}:${text}`)).join(',')}}`;
}

/** A record's compared values as one small text. Two are equal exactly when every field agrees. */
export function packFields(values: readonly unknown[], options: CompareOptions = {}): string {
  let packed = '';
  for (let at = 0; at < values.length; at++) {
    let text = canonical(values[at], options);
    if (text.includes(SEPARATOR) || text.includes(ESCAPE)) {
      text = text.replaceAll(ESCAPE, `${ESCAPE}e`).replaceAll(SEPARATOR, `${ESCAPE}s`);
    }
    packed = at === 0 ? text : packed + SEPARATOR + text;
  }
  return packed;
}

/** The canonical values that `packFields` was given. */
export function unpackFields(packed: string): string[] {
  return packed
    .split(SEPARATOR)
    .map((text) => text.replaceAll(`${ESCAPE}s`, SEPARATOR).replaceAll(`${ESCAPE}e`, ESCAPE));
}

/** Where two results of `packFields` differ. `fields` names their values in order. */
export function fieldDifferences(fields: readonly string[], left: string, right: string): FieldDifference[] {
  const lefts = unpackFields(left);
  const rights = unpackFields(right);
  return fields
    .map((field, at) => ({ field, left: lefts[at] ?? '', right: rights[at] ?? '' }))
    .filter((pair) => pair.left !== pair.right);
}
