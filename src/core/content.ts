import { isUtf8 } from 'node:buffer';
import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync, zstdDecompressSync } from 'node:zlib';
import { type Body, type Headers, bodyBytes } from './body.ts';
import { RefloatError } from './errors.ts';
import { clip } from './key.ts';
import { say } from './sentences/index.ts';

type Unpacker = (packed: Buffer, options: { maxOutputLength: number }) => Buffer;

/** PHP's `gzdeflate` leaves out the zlib wrapper, which starts with the method, 8. */
const inflate: Unpacker = (packed, options) =>
  ((packed[0] ?? 0) % 16 === 8 ? inflateSync : inflateRawSync)(packed, options);

const UNPACKERS = new Map<string, Unpacker>([
  ['gzip', gunzipSync],
  ['x-gzip', gunzipSync],
  ['deflate', inflate],
  ['br', brotliDecompressSync],
  ['zstd', zstdDecompressSync],
]);
/** Each layer may be as much work as the limit allows. */
const MOST_LAYERS = 3;
const BYTE_ORDER_MARKS = new Map([
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
]);

/** The body without its `Content-Encoding`. Past `maxBytes` it throws `ERR_BUFFER_TOO_LARGE`. */
export function unpack(body: Body, headers: Readonly<Headers>, maxBytes = 2 ** 28): Body {
  const codings = headers['content-encoding']?.toLowerCase().split(',');
  if (!codings) return body;
  // Servers also write "identity", "none" or a charset here.
  const unpackers = codings.flatMap((coding) => UNPACKERS.get(coding.trim()) ?? []).slice(-MOST_LAYERS);
  return unpackers.reduceRight((packed, unpacker) => unpacker(bodyBytes(packed), { maxOutputLength: maxBytes }), body);
}

export function charsetOf(contentType: string | undefined): string | undefined {
  return /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType ?? '')?.[1]?.toLowerCase();
}

/** Servers and libraries put their default label on UTF-8, and text in another charset is hardly ever valid UTF-8. */
function encodingOf(bytes: Uint8Array, charset = 'utf-8'): string {
  const marked = BYTE_ORDER_MARKS.get(bodyBytes(bytes).toString('hex', 0, 2));
  return marked ?? (isUtf8(bytes) && !/^(utf-?16|ucs|iso-2022)/.test(charset) ? 'utf-8' : charset);
}

/** Bytes as text, without a byte order mark. It throws where a character would be lost. */
export function decodeContent(bytes: Uint8Array, charset: string | undefined): string {
  const encoding = encodingOf(bytes, charset);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    const code = cause instanceof RangeError ? 'content.unknownCharset' : 'content.notInCharset';
    throw new RefloatError('unreadable_body', say(code, { charset: clip(encoding, 40) }), { cause });
  }
}
