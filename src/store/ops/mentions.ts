import { unescape } from 'node:querystring';
import { type Body, type Headers, bodyText } from '../../core/body.ts';
import { stringifyJson } from '../../core/json.ts';
import { readPayload } from '../../core/payload.ts';

const WORD = String.raw`[\p{L}\p{N}_]`;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const PERCENT_ESCAPES = /(?:%[\da-f]{2})+/gi;

const withoutEscapes = (text: string) => text.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);

/**
 * Tells whether stored text mentions `wanted`, in any case and however JSON or a URL spelled it. Only whole words
 * count: erasing ana@example.com must leave diana@example.com and maria.ana@example.com alone.
 */
export function mentionOf(wanted: string): (stored: string | null) => boolean {
  const literal = wanted.normalize().replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  const before = /^[\p{L}\p{N}]/u.test(wanted) ? `(?<!${WORD}[.+-]?)` : '';
  const anywhere = new RegExp(literal, 'iu');
  const whole = new RegExp(`${before}${literal}(?![.@-]?${WORD})`, 'iu');
  const isIn = (text: string) => anywhere.test(text) && whole.test(text);
  const isSpelledIn = (text: string) =>
    isIn(text.normalize()) ||
    (text.includes('%') && isIn(text.replace(PERCENT_ESCAPES, (escapes) => unescape(escapes)).normalize()));
  return (stored) => {
    if (!stored) return false;
    const text = withoutEscapes(stored);
    // A stored reply, like many an envelope, is JSON inside a JSON string.
    return isSpelledIn(text) || (text.includes('\\') && isSpelledIn(withoutEscapes(text)));
  };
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
