import { fitsDouble, withoutExponent, withoutTrailingZeros } from './decimal.ts';
import { digitsAt, keepDigits, noteInnerList, writingDigits } from './digits.ts';
import { RefloatError } from './errors.ts';
import { say } from './sentences/index.ts';

/** Converting takes time that grows faster than the length. */
export const MOST_DIGITS = 1000;
/** Whatever walks a value recurses, and must not run out of stack. */
export const MOST_DEPTH = 2000;

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const INTEGER = /^-?\d+$/;
/** The nth number that a double would alter is parsed as n times this. Real numbers so large are among them. */
const STAND_IN = 1e290;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const ZERO = 0x30;

const isDigit = (code: number) => code >= ZERO && code <= 0x39;
const isExponentPart = (code: number) => code === 0x65 || code === 0x45 || code === 0x2b || code === 0x2d;

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

function isAltered(token: string): boolean {
  if (token.length > MOST_DIGITS)
    throw new RefloatError('json_too_large', say('json.tooManyDigits', { most: MOST_DIGITS }));
  const number = Number(token);
  const isLarge = Math.abs(number) >= STAND_IN || (!Number.isSafeInteger(number) && INTEGER.test(token));
  return (isLarge || String(number) !== token) && NUMBER.test(token);
}

/**
 * The start and end of each number that a double would alter. It also applies the limits before anything is built,
 * which for a few megabytes of `[[[[` takes gigabytes. A reviver could do neither as cheaply.
 */
function scan(text: string, mostContainers: number): number[] {
  const places: number[] = [];
  let depth = 0;
  let containers = 0;
  for (let at = 0; at < text.length; at++) {
    let code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = endOfString(text, at);
    } else if (code === 0x7b || code === 0x5b) {
      if (++depth > MOST_DEPTH) throw tooDeep();
      if (++containers > mostContainers)
        throw new RefloatError('json_too_large', say('json.tooManyContainers', { most: mostContainers }));
    } else if (code === 0x7d || code === 0x5d) {
      depth--;
    } else if (isDigit(code) || code === 0x2d) {
      const start = at;
      let point = -1;
      let hasExponent = false;
      for (code = text.charCodeAt(at + 1); ; code = text.charCodeAt(++at + 1)) {
        if (code === 0x2e) point = at + 1;
        else if (isExponentPart(code)) hasExponent = true;
        else if (!isDigit(code)) break;
      }
      const hasOddFraction = point >= 0 && (text.charCodeAt(at) === ZERO || at - point > 6);
      if ((hasOddFraction || hasExponent || at - start >= 15) && isAltered(text.slice(start, at + 1)))
        places.push(start, at + 1);
    }
  }
  return places;
}

function tooDeep(): RefloatError {
  return new RefloatError('json_too_large', say('json.tooDeep', { most: MOST_DEPTH }));
}

/** Puts a number into a field or item without losing a digit of it. */
export function putNumber(holder: object, name: string | number, digits: string): void {
  const number = Number(digits);
  const isLargeInteger = !Number.isSafeInteger(number) && INTEGER.test(digits);
  (holder as Record<string, unknown>)[name] = isLargeInteger ? BigInt(digits) : number;
  if (!isLargeInteger && String(number) !== digits) keepDigits(holder, name, digits);
}

function replaceStandIns(holder: object, tokens: readonly string[]): void {
  const isList = Array.isArray(holder);
  for (const name of isList ? holder.keys() : Object.keys(holder)) {
    const value = (holder as Record<string, unknown>)[name];
    if (typeof value === 'number' && value >= STAND_IN) {
      putNumber(holder, name, tokens[Math.round(value / STAND_IN) - 1] as string);
    } else if (typeof value === 'object' && value !== null) {
      replaceStandIns(value, tokens);
      if (isList) noteInnerList(holder, value);
    }
  }
}

function parseWithDigits(text: string, places: readonly number[]): unknown {
  const counts = new Map<string, number>();
  const parts: string[] = [];
  for (let at = 0; at < places.length; at += 2) {
    const count = counts.getOrInsert(text.slice(places[at], places[at + 1]), counts.size + 1);
    parts.push(`${text.slice(places[at - 1] ?? 0, places[at])}${count}e290`);
  }
  parts.push(text.slice(places.at(-1)));
  let root: unknown[];
  try {
    root = [JSON.parse(parts.join(''))];
  } catch (error) {
    // So that the message points into the text as it was written.
    JSON.parse(text);
    throw error;
  }
  replaceStandIns(root, [...counts.keys()]);
  return root[0];
}

/**
 * `JSON.parse`, but no digit is lost: an integer beyond 2^53 becomes a `bigint`, and `stringifyJson` writes any other
 * number of an object or list as it was written here.
 */
export function parseJson(text: string, mostContainers = Infinity): unknown {
  const places = scan(text, mostContainers);
  return places.length === 0 ? JSON.parse(text) : parseWithDigits(text, places);
}

const writeBigInt = (_: string, item: unknown) => (typeof item === 'bigint' ? JSON.rawJSON(String(item)) : item);

function stringify(value: unknown, indent?: number, replacer?: typeof writeBigInt): string {
  try {
    return JSON.stringify(value, replacer, indent) ?? 'null';
  } catch (error) {
    if (error instanceof RangeError && error.message.includes('stack')) throw tooDeep();
    if (replacer || !(error instanceof TypeError && error.message.includes('BigInt'))) throw error;
    // A replacer slows every value down, so only those that hold a bigint get one.
    return stringify(value, indent, writeBigInt);
  }
}

const always = () => true;

/** `JSON.stringify`, but a `bigint` is written as a number, and what `parseJson` read keeps its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  return writingDigits(always, () => stringify(value, indent));
}

/** JSON in which 19.90 and 19.9 are the same, for a digest that must not depend on how a number was written. */
export function stringifyByValue(value: unknown): string {
  return writingDigits(
    (digits) => !fitsDouble(digits),
    () => stringify(value),
  );
}

/** One field or item as JSON. */
export function jsonAt(holder: object, name: string | number): string {
  return digitsAt(holder, name) ?? stringifyJson((holder as Record<string, unknown>)[name]);
}

/** One field or item. A decimal that is too long for a double comes as text, as it does from files and databases. */
export function exactAt(holder: object, name: string | number): unknown {
  const digits = digitsAt(holder, name);
  if (digits === undefined || fitsDouble(digits)) return (holder as Record<string, unknown>)[name];
  return withoutTrailingZeros(withoutExponent(digits));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
