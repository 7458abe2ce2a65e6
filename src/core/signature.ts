import { type KeyObject, createHmac, createSecretKey } from 'node:crypto';
import type { Body } from './body.ts';
import { RefloatError } from './errors.ts';
import { because } from './outcome.ts';
import type { Verification } from './ports/sender.ts';
import { say, type Text } from './sentences/index.ts';
import { SECOND, formatDuration } from './units.ts';

type DigestEncoding = 'hex' | 'base64' | 'base64url';

export function forged(reason: Text): Verification {
  return { kind: 'forged', ...because(reason) };
}

export function unsigned(header: string): Verification {
  return forged(say('forged.unsigned', { header }));
}

export const MISMATCH = forged(say('forged.mismatch'));

/** Takes the same time wherever the two differ, and unlike `timingSafeEqual` needs no buffers. */
export function isSameSecret(given: string, expected: string): boolean {
  let difference = given.length ^ expected.length;
  for (let at = 0; at < expected.length; at++) difference |= given.charCodeAt(at) ^ expected.charCodeAt(at);
  return difference === 0;
}

/** A secret whose text is the HMAC key. */
export function textKey(secret: string): KeyObject {
  return createSecretKey(secret, 'utf8');
}

export interface Scheme {
  keys: readonly KeyObject[];
  encoding: DigestEncoding;
  algorithm?: string | undefined;
}

/** Whether any of `given` is the HMAC of `lead` and `body` under any key. The body is hashed once per key. */
export function isSigned(scheme: Scheme, given: readonly string[], body: Body, lead?: string): boolean {
  for (const key of scheme.keys) {
    const hmac = createHmac(scheme.algorithm ?? 'sha256', key);
    // Node reads header bytes as Latin-1, so this gives back the bytes that were signed.
    if (lead) hmac.update(lead, 'latin1');
    const expected = hmac.update(body).digest(scheme.encoding);
    for (const signature of given) if (isSameSecret(signature, expected)) return true;
  }
  return false;
}

/** The items of a header such as `t=1,v1=a,v1=b` that start with `label`, without it. */
export function labelledItems(header: string, separator: string, label: string): string[] {
  const items: string[] = [];
  for (const part of header.split(separator)) {
    const item = part.trim();
    if (item.startsWith(label)) items.push(item.slice(label.length));
  }
  return items;
}

/** Unix seconds, or milliseconds if it has 13 digits. */
export function signedTime(text: string | undefined): number | undefined {
  if (text === undefined || !/^\d{1,13}$/.test(text)) return undefined;
  return Number(text) * (text.length === 13 ? 1 : SECOND);
}

/** Refuses a signature that was made too long ago, or too far ahead. A tolerance of 0 accepts any age. */
export function refuseAge(ageMs: number, toleranceMs: number): Verification | undefined {
  // Timestamps are cut to whole seconds, so part of a second is not yet late.
  const distance = ageMs > 0 ? Math.floor(ageMs / SECOND) * SECOND : -ageMs;
  if (toleranceMs === 0 || distance <= toleranceMs) return undefined;
  return forged(say(ageMs > 0 ? 'forged.old' : 'forged.early', { by: formatDuration(distance) }));
}

/** The key in a Standard Webhooks secret, which is `whsec_` and base64. Throws a RefloatError for anything else. */
export function decodeStandardSecret(secret: string): KeyObject {
  const encoded = secret.trim().replace(/^whsec_/, '');
  if (/^[A-Za-z0-9+/]{2,}={0,2}$/.test(encoded)) return createSecretKey(encoded, 'base64');
  throw new RefloatError('bad_secret', 'This is not a Standard Webhooks secret, which is whsec_ followed by base64.', {
    hint: 'Copy it whole, or make one with: echo "whsec_$(openssl rand -base64 32)"',
  });
}

/**
 * The three Standard Webhooks headers for one attempt, with one signature per key. `id` must hold no full stop.
 *
 * @example signStandard([decodeStandardSecret(secret)], { id: 'msg_1', now: Date.now(), body: '{}' })
 */
export function signStandard(keys: readonly KeyObject[], message: { id: string; now: number; body: Body }) {
  const timestamp = String(Math.floor(message.now / SECOND));
  const sign = (key: KeyObject) =>
    createHmac('sha256', key).update(`${message.id}.${timestamp}.`).update(message.body).digest('base64');
  return {
    'webhook-id': message.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': keys.map((key) => `v1,${sign(key)}`).join(' '),
  };
}

/** Fewer wrong signatures than this in a row are taken for a stranger's, and not for a wrong secret. */
export const LEAST_FORGED = 3;
