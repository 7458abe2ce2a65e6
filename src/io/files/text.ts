import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import iconv from 'iconv-lite';
import { say } from '../../core/sentences/index.ts';
import { type Source, setting } from './source.ts';

export interface TextChunk {
  text: string;
  progress: number;
}

export type ReadText = (signal?: AbortSignal) => AsyncIterable<TextChunk>;

/** Small enough that what is made from one chunk dies young. */
const CHUNK_BYTES = 64 * 1024;

export async function* bytesOf(source: Source, signal?: AbortSignal, highWaterMark = CHUNK_BYTES) {
  for await (const bytes of createReadStream(source.path, { highWaterMark })) {
    signal?.throwIfAborted();
    yield bytes as Buffer;
  }
}

/** Spreadsheets save text as UTF-8, UTF-16 or Windows-1252, and seldom say which. */
async function encodingOf(source: Source, signal?: AbortSignal): Promise<string> {
  let rest: Buffer | undefined;
  for await (const chunk of bytesOf(source, signal, 16 * CHUNK_BYTES)) {
    if (!rest && (chunk[0] === 0xff || chunk[1] === 0)) return 'utf-16le';
    if (!rest && (chunk[0] === 0xfe || chunk[0] === 0)) return 'utf-16be';
    const bytes = rest?.length ? Buffer.concat([rest, chunk]) : chunk;
    const end = bytes.findLastIndex((byte) => byte < 0x80) + 1;
    rest = bytes.subarray(end);
    if (!isUtf8(bytes.subarray(0, end))) return westernOrRefuse(source, signal);
  }
  return !rest || isUtf8(rest) ? 'utf-8' : westernOrRefuse(source, signal);
}

/** Read as UTF-8, Western text shows only a few unreadable letters at a time. Anything else would come out garbled. */
async function westernOrRefuse(source: Source, signal?: AbortSignal): Promise<string> {
  for await (const { text } of decode(source, 'utf-8', signal)) {
    if (!/[^\p{ASCII}\ufffd]|\ufffd{4}/u.test(text)) continue;
    throw source.ambiguous(
      undefined,
      say('file.unknownEncoding'),
      say('file.unknownEncodingHint', { setting: setting('encoding', 'windows-1251') }),
    );
  }
  return 'windows-1252';
}

async function* decode(source: Source, encoding: string, signal?: AbortSignal): AsyncGenerator<TextChunk> {
  // Node's own decoder is several times quicker for the common case.
  const decoder = encoding === 'utf-8' ? new StringDecoder() : iconv.getDecoder(encoding);
  let read = 0;
  // A byte order mark at the start, or the second half of a line end that two chunks share.
  let skipped = '\ufeff';
  for await (const bytes of bytesOf(source, signal)) {
    read += bytes.length;
    const raw = decoder.write(bytes) + ((read === source.size && decoder.end()) || '');
    if (source.options.encoding && raw.includes('\ufffd')) {
      throw source.unreadable(undefined, say('file.notInEncoding', { name: encoding }), say('file.notInEncodingHint'));
    }
    const text: string = raw[0] === skipped ? raw.slice(1) : raw;
    skipped = text.endsWith('\r') ? '\n' : '';
    yield { text: text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text, progress: read / source.size };
  }
}

/** The file's text in chunks, with every line end as `\n`. */
export async function openText(source: Source, signal?: AbortSignal): Promise<ReadText> {
  const encoding = source.options.encoding ?? (await encodingOf(source, signal));
  if (iconv.encodingExists(encoding)) return (signal) => decode(source, encoding, signal);
  throw source.unreadable(undefined, say('file.noEncoding', { name: String(encoding) }), say('file.noEncodingHint'));
}

/** The start of a text, to tell its format from. */
export async function headOf(read: ReadText): Promise<string> {
  for await (const { text } of read()) return text;
  return '';
}

export function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}
