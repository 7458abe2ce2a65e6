// A person's new payload for a dead letter. A form stays a form, since that is what its destination takes.
import { type Body, type Headers, JSON_HEADERS } from './body.ts';
import { charsetOf, unpack } from './content.ts';
import { RefloatError, textOf } from './errors.ts';
import { CHARSET_FIELDS, boundaryOf } from './form.ts';
import { isRecord, jsonAt, parseJson } from './json.ts';
import { type Format, formatOf, readFields, readPayload, wrappedJson } from './payload.ts';
import { type Text, say } from './sentences/index.ts';

type Pair = [name: string, value: string];

const refusal = (why: Text, cause?: unknown) => new RefloatError('invalid_payload', why, { cause });

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The headers that go with an edited payload: it is JSON, or else in the original's format and never compressed. */
export function headersOfEdit(original: Readonly<Headers>, edited: Body): Readonly<Headers> {
  if (original === JSON_HEADERS) return original;
  const { 'content-encoding': encoding, ...headers } = original;
  return typeof edited === 'string' && isJson(edited) ? { ...headers, ...JSON_HEADERS } : headers;
}

function pairsOf(json: string): Pair[] {
  const fields = parseJson(json);
  if (!isRecord(fields) || Object.keys(fields).length === 0) throw refusal(say('edit.notFields'));
  const pairOf = (name: string, holder: object, at: string | number): Pair => {
    const value = (holder as Record<string, unknown>)[at];
    if (typeof value === 'object' && value !== null) throw refusal(say('edit.nestedField', { name }));
    return [name, typeof value === 'string' ? value : value === null ? '' : jsonAt(holder, at)];
  };
  return Object.entries(fields).flatMap(([name, value]) =>
    Array.isArray(value) ? value.map((_, at) => pairOf(name, value, at)) : [pairOf(name, fields, name)],
  );
}

/** Escapes what a person has typed as it reads, such as `Müller`, in the charset that the form declares. */
async function escapedForm(form: string, contentType: string): Promise<string> {
  const fields = new URLSearchParams(form);
  const charset = CHARSET_FIELDS.map((name) => fields.get(name)).find(Boolean) ?? charsetOf(contentType) ?? 'utf-8';
  const { default: iconv } = await import('iconv-lite');
  const encoding = iconv.encodingExists(charset) ? charset : 'utf-8';
  return form.replace(/[^\x21-\x7e]+/g, (text) => {
    const bytes = iconv.encode(text, encoding);
    if (iconv.decode(bytes, encoding) !== text) throw refusal(say('edit.notInCharset', { text, charset }));
    return Buffer.from(bytes).toString('hex').toUpperCase().replace(/../g, '%$&');
  });
}

function formOf(pairs: Pair[]): string {
  const escape = (text: string) => text.replace(/[\x21-\x7e]+/g, encodeURIComponent);
  return pairs.map((pair) => pair.map(escape).join('=')).join('&');
}

function multipartOf(pairs: Pair[], boundary = ''): string {
  const partOf = ([name, value]: Pair) =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name.replace(/["\r\n]/g, encodeURIComponent)}"\r\n\r\n${value}\r\n`;
  return `${pairs.map(partOf).join('')}--${boundary}--\r\n`;
}

interface Original {
  format: Format;
  contentType: string;
  /** Its one field holds JSON. */
  isWrapped: boolean;
}

function describe(body: Body, headers: Readonly<Headers>): Original {
  const contentType = headers['content-type'] ?? '';
  const original: Original = { format: formatOf('', contentType), contentType, isWrapped: false };
  try {
    const content = unpack(body, headers);
    const format = (original.format = formatOf(content, contentType));
    if (format === 'form' || format === 'multipart')
      original.isWrapped = wrappedJson(readFields(content, format, contentType)) !== undefined;
  } catch {
    // That it cannot be read may be why it is edited.
  }
  return original;
}

async function asForm(text: string, { format, contentType, isWrapped }: Original): Promise<string> {
  const pairs = /^\s*[{[]/.test(text) || isJson(text) ? (isWrapped ? wrap(text) : pairsOf(text)) : undefined;
  if (format === 'multipart') {
    if (pairs) return multipartOf(pairs, boundaryOf(contentType));
    // A browser's text box and most editors give line feeds alone.
    return text.includes('\r\n') ? text : text.replaceAll('\n', '\r\n');
  }
  const form = pairs ? formOf(pairs) : text.trim();
  if (!form.includes('=') || (!pairs && /[\r\n]/.test(form))) throw refusal(say('edit.notFields'));
  return escapedForm(form, contentType);
}

const wrap = (json: string): Pair[] => [['payload', json.trim()]];

/** The text to store for an edit. A form is given as a form, or as JSON with a field for each of its own. */
export async function editedPayload(
  text: string,
  job: { body: Body; headers: Readonly<Headers>; isTransformed: boolean },
): Promise<string> {
  const original = describe(job.body, job.headers);
  const isForm = original.format === 'form' || original.format === 'multipart';
  // A transform reads either, and decides for itself what is sent.
  const staysForm = isForm && !(job.isTransformed && isJson(text));
  try {
    if (!staysForm) {
      parseJson(text);
      return text;
    }
    const form = await asForm(text, original);
    readPayload(form, headersOfEdit(job.headers, form));
    return form;
  } catch (cause) {
    throw refusal(say(staysForm ? 'edit.notAForm' : 'letters.notJson', { problem: textOf(cause) }), cause);
  }
}
