import { hash } from 'node:crypto';
import type { Body } from './body.ts';

/** Index entries have a size limit, so a longer key keeps its start and gains a digest. */
const LONGEST_KEY = 400;
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

export function digestOf(content: Body): string {
  return hash('sha256', content).slice(0, 32);
}

/** Text that every store can hold: NUL and lone surrogates are spelled out. */
export function storableText(text: string): string {
  if (!/[\0\ud800-\udfff]/.test(text)) return text;
  return text.replace(UNSTORABLE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A word that the cut falls in is left out whole, since half a credential could no longer be recognised and hidden. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return storableText(text);
  let end = length;
  while (end > 0 && /[\w+/=.~%\\&#;!@$*^|:?-]/.test(text.charAt(end))) end--;
  return storableText(`${text.slice(0, end)}…`);
}

function partText(value: unknown): string | undefined {
  if (typeof value === 'string') return value.trim() === '' ? undefined : value;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'number' || !Number.isFinite(value)) return undefined;
  // Such a number has already been rounded, and could be another record's id.
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : String(value);
}

/** A value as the far side knows it as a key. `501` and `"501"` agree; a list joins its parts with `:`. */
export function toWholeKey(value: unknown): string | undefined {
  if (!Array.isArray(value)) return partText(value);
  const parts = value.map((part) => partText(part)?.replace(/[\\:]/g, '\\$&'));
  return parts.length > 0 && !parts.includes(undefined) ? parts.join(':') : undefined;
}

/** A value as a key that the store can hold, or undefined if it cannot be one. */
export function toKey(value: unknown): string | undefined {
  const whole = toWholeKey(value);
  if (whole === undefined) return undefined;
  const text = storableText(whole);
  return text.length > LONGEST_KEY ? `${storableText(text.slice(0, LONGEST_KEY - 50))}…${digestOf(text)}` : text;
}

/** A key as a person pasted it, without the space around it or the `#` before an order's number. */
export const bareKey = (typed: string): string => typed.trim().replace(/^#\s*(?=\S)/, '') || typed;

/** Whether a stored key may be a stand-in for the whole one. */
export const isShortened = (key: string): boolean => /…[\da-f]{32}$/.test(key);

/** The `Idempotency-Key` of a job. It stays the same until it is established that nothing was delivered. */
export function idempotencyKeyOf(flow: string, key: string, generation: number): string {
  return digestOf(`${flow}\n${generation}\n${key}`);
}
