// Forms, as browsers, PayPal and form plugins send them: `a=1&b=2`, and multipart.
import { isUtf8 } from 'node:buffer';
import { parseMultipart } from '@remix-run/multipart-parser';
import { charsetOf, decodeContent } from './content.ts';
import { RefloatError } from './errors.ts';
import { say } from './sentences/index.ts';

export const FORM_TYPE = 'application/x-www-form-urlencoded';
export const MULTIPART_TYPE = 'multipart/form-data';
const MOST_FIELDS = 100_000;
/** PayPal's name for it, and HTML's. */
export const CHARSET_FIELDS = ['charset', '_charset_'];

/** An upload, as expressions and handlers see it. */
export interface FormFile {
  filename: string;
  contentType: string;
  size: number;
  base64: string;
}

/** A name that comes more than once has a list. */
export type Fields = Record<string, string | FormFile | (string | FormFile)[]>;

/** A field whose text is not decoded yet, since the charset may be named in a later one. */
interface RawField {
  name: Buffer;
  value: Buffer;
  /** Of a multipart field that states one. */
  contentType?: string | undefined;
  filename?: Buffer | undefined;
}

const tooManyFields = () => new RefloatError('unreadable_body', say('form.tooManyFields', { most: MOST_FIELDS }));

function fieldsOf(raw: RawField[], contentType: string): Fields {
  const texts = raw.flatMap(({ name, value, filename }) => [name, filename ?? value]);
  const named = raw.find(({ name }) => CHARSET_FIELDS.includes(name.toString('latin1')))?.value.toString('latin1');
  // The field wins, because a library may put its default in the header.
  const charset = named?.toLowerCase() || charsetOf(contentType);
  const isPlain = texts.every((text) => isUtf8(text)) && !/^(utf-?16|iso-2022)/.test(charset ?? '');
  const decode = (bytes: Buffer, own = charset) => (isPlain ? bytes.toString() : decodeContent(bytes, own));
  const valueOf = ({ value, filename, contentType: type }: RawField): string | FormFile =>
    filename
      ? {
          filename: decode(filename),
          contentType: type ?? 'application/octet-stream',
          size: value.length,
          base64: value.toString('base64'),
        }
      : decode(value, charsetOf(type));
  const byName = Map.groupBy(raw, ({ name }) => decode(name));
  return Object.fromEntries(
    [...byName].map(([name, same]) => [name, same.length === 1 ? valueOf(same[0] as RawField) : same.map(valueOf)]),
  );
}

/** `URLSearchParams` would go on to read these bytes as UTF-8, and replace what is not. */
function unescaped(latin1: string): Buffer {
  const byteOf = (_: string, hex: string) => String.fromCharCode(parseInt(hex, 16));
  return Buffer.from(latin1.replaceAll('+', ' ').replace(/%([\da-f]{2})/gi, byteOf), 'latin1');
}

export function readForm(bytes: Buffer, contentType: string): Fields {
  const pairs = bytes.toString('latin1').split('&', MOST_FIELDS + 1);
  if (pairs.length > MOST_FIELDS) throw tooManyFields();
  const raw = pairs.filter(Boolean).map((pair) => {
    const [name = ''] = pair.split('=', 1);
    return { name: unescaped(name), value: unescaped(pair.slice(name.length + 1)) };
  });
  return fieldsOf(raw, contentType);
}

export function boundaryOf(contentType: string): string | undefined {
  const [, quoted, bare] = /;\s*boundary=(?:"([^"]+)"|([^\s;]+))/i.exec(contentType) ?? [];
  return quoted ?? bare;
}

export function readMultipart(bytes: Buffer, contentType: string): Fields {
  const boundary = boundaryOf(contentType);
  if (boundary === undefined) throw new RefloatError('unreadable_body', say('form.noBoundary'));
  const raw: RawField[] = [];
  for (const part of parseMultipart(bytes, {
    boundary,
    maxFileSize: Infinity,
    maxParts: MOST_FIELDS,
    maxTotalSize: Infinity,
  })) {
    raw.push({
      name: Buffer.from(part.name ?? ''),
      value: Buffer.from(part.arrayBuffer),
      contentType: part.headers['content-type'],
      filename: part.filename === undefined ? undefined : Buffer.from(part.filename),
    });
  }
  return fieldsOf(raw, contentType);
}
