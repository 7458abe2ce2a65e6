import { type Body, type Headers, bodyBytes } from './body.ts';
import { charsetOf, decodeContent, unpack } from './content.ts';
import { RefloatError, textOf } from './errors.ts';
import { FORM_TYPE, type Fields, MULTIPART_TYPE, readForm, readMultipart } from './form.ts';
import { parseJson, putNumber } from './json.ts';
import { readQuery } from './query.ts';
import { say } from './sentences/index.ts';

const MOST_CONTAINERS = 1_000_000;
/** Scripts and `curl -d` send JSON under other content types. */
const JSON_START = /^(\xef\xbb\xbf|\ufeff)?\s*(\{\s*["}]|\[\s*\{)/;

export type Format = 'json' | 'form' | 'multipart' | 'text';

/** Of a body that is already unpacked. */
export function formatOf(body: Body, contentType = ''): Format {
  if (contentType === 'application/json') return 'json';
  const [type = ''] = contentType.toLowerCase().split(';');
  const start = typeof body === 'string' ? body : bodyBytes(body).toString('latin1', 0, 1000);
  if (type.includes('json') || JSON_START.test(start)) return 'json';
  if (type.startsWith(FORM_TYPE)) return 'form';
  return type.startsWith(MULTIPART_TYPE) ? 'multipart' : 'text';
}

function readText(body: Body, contentType: string): string {
  if (typeof body !== 'string') return decodeContent(body, charsetOf(contentType));
  return body.charCodeAt(0) === 0xfeff ? body.slice(1) : body;
}

export function readFields(body: Body, format: 'form' | 'multipart', contentType: string): Fields {
  return (format === 'form' ? readForm : readMultipart)(bodyBytes(body), contentType);
}

/** GitHub, Forgejo and Slack wrap their JSON in this one field. */
export function wrappedJson({ payload, ...others }: Fields): string | undefined {
  return typeof payload === 'string' && payload.startsWith('{') && Object.keys(others).length === 0
    ? payload
    : undefined;
}

function readContent(body: Body, contentType = ''): unknown {
  const format = formatOf(body, contentType);
  if (format === 'json' || format === 'text') {
    const text = readText(body, contentType);
    return format === 'json' || JSON_START.test(text) ? parseJson(text, MOST_CONTAINERS) : text;
  }
  const fields = readFields(body, format, contentType);
  const json = wrappedJson(fields);
  return json === undefined ? fields : parseJson(json, MOST_CONTAINERS);
}

/** A body as expressions and handlers see it: JSON and forms as values, anything else as text. */
export function readPayload(body: Body, headers: Readonly<Headers>): unknown {
  try {
    return readContent(unpack(body, headers), headers['content-type']);
  } catch (cause) {
    throw new RefloatError('unreadable_body', say('body.unreadable', { why: textOf(cause) }), { cause });
  }
}

/** A body as text, whatever its format. It throws where a character would be lost. */
export function payloadText(body: Body, headers: Readonly<Headers>): string {
  return readText(unpack(body, headers), headers['content-type'] ?? '');
}

/** What a flow's expressions see. The body is parsed only if one of them reads it. */
export class EventScope {
  readonly headers: Readonly<Headers>;
  readonly #raw: Body;
  #parsed: unknown;
  #extras: object | undefined;

  constructor(raw: Body, headers: Readonly<Headers>, parsed?: unknown) {
    this.#raw = raw;
    this.headers = headers;
    this.#parsed = parsed;
  }

  get body(): unknown {
    return (this.#parsed ??= readPayload(this.#raw, this.headers));
  }

  get query(): Fields {
    return readQuery(this.headers);
  }

  /** The same event with further names for expressions to read, such as `lookups`. */
  with<Extras extends object>(extras: Extras): EventScope & Extras {
    const scope = new EventScope(this.#raw, this.headers, this.#parsed);
    scope.#extras = { ...this.#extras, ...extras };
    return Object.assign(scope, scope.#extras as Extras);
  }

  /** As a plain object. A part that is not wanted is not read. */
  parts(wanted: { body: boolean; query: boolean }): object {
    const parts: Record<string, unknown> = { headers: this.headers, body: wanted.body ? this.body : undefined };
    if (wanted.query) parts.query = this.query;
    // A number by itself, such as an item of a split, has no object around it to keep its digits.
    if (typeof parts.body === 'number' && typeof this.#raw === 'string' && Number(this.#raw) === parts.body)
      putNumber(parts, 'body', this.#raw.trim());
    return this.#extras ? Object.assign(parts, this.#extras) : parts;
  }
}
