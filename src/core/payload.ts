import { type Body, type Headers, bodyText } from './body.ts';
import { unpack } from './content.ts';
import { RefloatError, messageOf } from './errors.ts';
import { hasMoreContainers, parseJson } from './json.ts';

const MOST_CONTAINERS = 1_000_000;

function readText(body: Body, contentType: string): string {
  if (typeof body === 'string') return body.charCodeAt(0) === 0xfeff ? body.slice(1) : body;
  const charset = /charset="?([\w-]+)/.exec(contentType)?.[1];
  return charset ? new TextDecoder(charset).decode(body) : bodyText(body);
}

function readJson(text: string): unknown {
  if (!hasMoreContainers(text, MOST_CONTAINERS)) return parseJson(text);
  throw new Error(
    `It has more than ${MOST_CONTAINERS.toLocaleString('en')} objects and lists, nested or side by side.`,
  );
}

function readForm(text: string): unknown {
  const form = new URLSearchParams(text);
  const wrapped = form.get('payload');
  // GitHub, Forgejo and Slack wrap their JSON in this one field.
  if (form.size === 1 && wrapped?.startsWith('{')) return readJson(wrapped);
  const fields = new Map<string, string[]>();
  for (const [name, value] of form) {
    if (!fields.get(name)?.push(value)) fields.set(name, [value]);
  }
  return Object.fromEntries([...fields].map(([name, values]) => [name, values.length === 1 ? values[0] : values]));
}

/** A body as expressions and handlers see it: JSON and forms as values, anything else as text. */
export function readPayload(body: Body, headers: Readonly<Headers>): unknown {
  const contentType = headers['content-type']?.toLowerCase() ?? '';
  try {
    const text = readText(unpack(body, headers), contentType);
    // Scripts and `curl -d` send JSON under other content types.
    if (contentType.includes('json') || /^\s*(\{\s*["}]|\[\s*\{)/.test(text)) return readJson(text);
    return contentType.startsWith('application/x-www-form-urlencoded') ? readForm(text) : text;
  } catch (cause) {
    throw new RefloatError('unreadable_body', `The body cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** What a flow's expressions see. The body is parsed only if one of them reads it. */
export class EventScope {
  readonly headers: Readonly<Headers>;
  readonly #raw: Body;
  #parsed: unknown;

  constructor(raw: Body, headers: Readonly<Headers>, parsed?: unknown) {
    this.#raw = raw;
    this.headers = headers;
    this.#parsed = parsed;
  }

  get body(): unknown {
    return (this.#parsed ??= readPayload(this.#raw, this.headers));
  }
}
