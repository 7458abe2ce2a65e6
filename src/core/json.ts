import { randomUUID } from 'node:crypto';

/** Finds every number token of 16 digits or more, and some harmless look-alikes inside strings. */
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
/** Spelled out, because only then does V8 skip ahead through the text. */
const SIXTEEN_DIGITS = new RegExp('\\d'.repeat(16));

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;
const STRING_OR_LONG_INTEGER = new RegExp(String.raw`${STRING}|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE]|\s*:)`, 'g');
const STRING_OR_OPENING = new RegExp(`${STRING}|[[{]`, 'g');
/** Converting takes time that grows faster than the length. */
const MOST_DIGITS = 1000;
/** Starts a string that stands in for an integer. Nobody outside can know it. */
const MARK = `\u0001${randomUUID().slice(0, 13)}`;

function marked(token: string): string {
  if (token.startsWith('"') || Number.isSafeInteger(Number(token))) return token;
  if (token.length > MOST_DIGITS) throw new SyntaxError(`It has a number of more than ${MOST_DIGITS} digits.`);
  return JSON.stringify(MARK + token);
}

function unmarked(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value;
  const holder = value as Record<string | number, unknown>;
  for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) holder[name] = unmarked(holder[name]);
  return value;
}

/** `JSON.parse`, but integers beyond 2^53 become `bigint` instead of being rounded. */
export function parseJson(text: string): unknown {
  if (!SIXTEEN_DIGITS.test(text) || !LONG_INTEGER.test(text)) return JSON.parse(text);
  const withMarks = text.replace(STRING_OR_LONG_INTEGER, marked);
  try {
    return unmarked(JSON.parse(withMarks));
  } catch (error) {
    // So that the message points into the text as it was written.
    JSON.parse(text);
    throw error;
  }
}

/** Tells it without building them, which for a few megabytes of `[[[[` takes gigabytes. */
export function hasMoreContainers(json: string, most: number): boolean {
  if (json.length <= most) return false;
  let count = 0;
  for (const [token] of json.matchAll(STRING_OR_OPENING)) if (token[0] !== '"' && ++count > most) return true;
  return false;
}

/** `JSON.stringify`, but a `bigint` is written as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent) ?? 'null';
  } catch (error) {
    if (!(error instanceof TypeError && error.message.includes('BigInt'))) throw error;
    // A replacer slows every value down, so only those that hold a bigint get one.
    return JSON.stringify(
      value,
      (_, item: unknown) => (typeof item === 'bigint' ? JSON.rawJSON(String(item)) : item),
      indent,
    );
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
