import { isUtf8 } from 'node:buffer';

/** A payload's exact bytes. Valid UTF-8 travels as text, which is cheaper to pass between threads and drivers. */
export type Body = string | Uint8Array;

/** Names are in lower case. */
export type Headers = Record<string, string>;

export function toBody(bytes: Uint8Array): Body {
  // PostgreSQL text cannot hold NUL.
  return isUtf8(bytes) && !bytes.includes(0) ? bodyBytes(bytes).toString() : bytes;
}

export function bodyBytes(body: Body): Buffer {
  if (typeof body === 'string') return Buffer.from(body);
  return Buffer.isBuffer(body) ? body : Buffer.from(body.buffer, body.byteOffset, body.byteLength);
}

export function bodyText(body: Body): string {
  return typeof body === 'string' ? body : bodyBytes(body).toString();
}

export function bodySize(body: Body): number {
  return Buffer.byteLength(body);
}

export const JSON_HEADERS: Readonly<Headers> = Object.freeze({ 'content-type': 'application/json' });
