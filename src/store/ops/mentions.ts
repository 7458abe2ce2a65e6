import { unescape } from 'node:querystring';
import { type Body, type Headers, bodyText } from '../../core/body.ts';
import { stringifyJson } from '../../core/json.ts';
import { readPayload } from '../../core/payload.ts';

const WORD = String.raw`[\p{L}\p{N}_]`;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const PERCENT_ESCAPES = /(?:%[\da-f]{2})+/gi;

const withoutEscapes = (text: string) => text.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);

const withoutPercents = (text: string) => text.replace(PERCENT_ESCAPES, (escapes) => unescape(escapes));

/** Whether `isIn` holds for stored text once it is decoded, however JSON or a URL spelled it. */
export function isInAnySpelling(stored: string, isIn: (text: string) => boolean): boolean {
  const isSpelledIn = (text: string) =>
    isIn(text.normalize()) || (text.includes('%') && isIn(withoutPercents(text).normalize()));
  const text = withoutEscapes(stored);
  // A stored reply, like many an envelope, is JSON inside a JSON string.
  return isSpelledIn(text) || (text.includes('\\') && isSpelledIn(withoutEscapes(text)));
}

/** Tests decoded text for `wanted`, in any case. */
export function asPart(wanted: string): (text: string) => boolean {
  const anywhere = new RegExp(RegExp.escape(wanted.normalize()), 'iu');
  return (text) => anywhere.test(text);
}

/** Like `asPart`, but ana@example.com is neither in diana@example.com nor in maria.ana@example.com. */
export function asWholeWords(wanted: string): (text: string) => boolean {
  const before = /^[\p{L}\p{N}]/u.test(wanted) ? `(?<!${WORD}[.+-]?)` : '';
  const whole = new RegExp(`${before}${RegExp.escape(wanted.normalize())}(?![.@-]?${WORD})`, 'iu');
  const isPartOf = asPart(wanted);
  return (text) => isPartOf(text) && whole.test(text);
}

/** Tells whether stored text mentions `wanted`. Only whole words count, so that erasing spares other customers. */
export function mentionOf(wanted: string): (stored: string | null) => boolean {
  const isIn = asWholeWords(wanted);
  return (stored) => !!stored && isInAnySpelling(stored, isIn);
}

/** A payload as text to search: unpacked, in its charset, and with a form's fields decoded. */
export function searchableText(body: Body, storedHeaders: string | null): string {
  if (typeof body === 'string' && !storedHeaders?.includes('urlencoded')) return body;
  try {
    return stringifyJson(readPayload(body, JSON.parse(storedHeaders ?? '{}') as Headers));
  } catch {
    return bodyText(body);
  }
}
