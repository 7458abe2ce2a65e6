import { createRequire } from 'node:module';
import { unescape } from 'node:querystring';
import type * as Luxon from 'luxon';
import { RefloatError } from './errors.ts';
import { compileExpression } from './expression.ts';
import { isRecord } from './json.ts';
import { OutcomeError } from './outcome.ts';
import type { Window } from './ports/reader.ts';
import { textKeeper, type Escape, type Surroundings } from './query-language.ts';
import { suggest } from './suggest.ts';
import { MINUTE, SECOND } from './units.ts';
import { readingFor } from './wall-clock.ts';

/** Values by placeholder name. `from` and `to` are Unix milliseconds, and are written in `timezone`. */
export type Scope = Readonly<Record<string, unknown>>;

/** Rendering throws an `invalid` OutcomeError for a value that is missing or cannot be sent. */
export interface Template<Rendered> {
  render(scope: Scope): Rendered;
  /** The names that it reads. */
  readonly uses: readonly string[];
}

export interface UrlTemplate extends Template<URL> {
  /** The origin and the credentials, which no value can change. */
  readonly base: URL;
  /** As written, with its placeholders. */
  readonly path: string;
}

/** As a value, leaves out the query parameter or JSON field that holds it, such as the cursor of a first page. */
export const OMITTED = Symbol('omitted');

interface Placeholder {
  name: string;
  label: string;
  format: string | undefined;
  read(scope: Scope): unknown;
  /** Keeps a value from being read as part of the query around it. */
  keepAsText?: (text: string) => string;
}

type Parts = (string | Placeholder)[];

const PLACEHOLDER = /\{ ?([a-zA-Z_]\w*)((?:\.[^.[{}:`\s]+|\[\d+\])*)(?::([^{}]+))? ?\}/g;
const HAS_FIELDS = new Set(['body', 'headers', 'query', 'record']);
const DOT_SEGMENT = /(?:^|\/|%2f|%5c)(?:\.|%2e){1,2}(?:$|\/|%2f|%5c)/i;
const UNSAFE_IN_HEADER = /[^ -$&-~]|^ | $/gu;

function mistake(message: string, hint?: string): RefloatError {
  return new RefloatError('invalid_template', message, { hint });
}

function refusal(reason: string): OutcomeError {
  return new OutcomeError({ kind: 'invalid', reason });
}

function timeFormat(name: 'from' | 'to', format = 'iso'): (window: Window, zone: string) => string | number {
  // Rounding outwards keeps the whole window.
  const round = name === 'to' ? Math.ceil : Math.floor;
  if (format === 'unix') return (window) => round((window[name] as number) / SECOND);
  if (format === 'unixMs') return (window) => window[name] as number;
  const named = { iso: "yyyy-MM-dd'T'HH:mm:ss.SSS", isoSeconds: "yyyy-MM-dd'T'HH:mm:ss", date: 'yyyy-MM-dd' };
  const pattern = Object.hasOwn(named, format) ? named[format as keyof typeof named] : format;
  if (!['yyyy', 'MM', 'dd'].every((token) => pattern.includes(token))) {
    const hint = 'Choose from: iso, isoSeconds, date, unix, unixMs, or a pattern such as yyyy-MM-dd HH:mm:ss.';
    throw mistake(`"${format}" is not a time format.`, hint);
  }
  const step = pattern.includes('SSS') || !pattern.includes('mm') ? 1 : pattern.includes('ss') ? SECOND : MINUTE;
  const isWallClock = !format.startsWith('iso') && !/[ZzxX]/.test(pattern.replace(/'[^']*'/g, ''));
  return (window, zone) => {
    const ms = isWallClock ? readingFor(name, window, zone) : (window[name] as number);
    const { DateTime } = createRequire(import.meta.url)('luxon') as typeof Luxon;
    const time = DateTime.fromMillis(round(ms / step) * step, { zone: isWallClock ? 'utc' : zone, locale: 'en-US' });
    const offset = time.offset === 0 ? 'Z' : time.toFormat('ZZ');
    return time.toFormat(pattern) + (format.startsWith('iso') ? offset : '');
  };
}

function placeholderOf(
  [label, name = '', fields = '', format]: RegExpMatchArray,
  names: readonly string[],
): Placeholder {
  if (!names.includes(name)) throw mistake(`{${name}} has no meaning here.`, suggest(name, names));
  if (HAS_FIELDS.has(name) !== (fields !== '')) {
    throw mistake(`${label} cannot be used.`, fields ? `Write {${name}}.` : `Name a field, as in {${name}.id}.`);
  }
  if (name === 'from' || name === 'to') {
    const write = timeFormat(name, format?.trim());
    const read = (scope: Scope) => write(scope, (scope.timezone as string | undefined) ?? 'UTC');
    return { name, label, format, read };
  }
  if (format !== undefined && !(name === 'keys' && format === 'repeat')) throw mistake(`{${name}} has no such format.`);
  const path = compileExpression(name + fields.replace(/\.([^.[]+)/g, '.`$1`'));
  function read(scope: Scope): unknown {
    // Read here, so that a body which cannot be parsed fails at once, and not in a promise that nobody awaits.
    const value: unknown = path(scope[name] === undefined ? {} : scope);
    if (!(value instanceof Promise)) return value;
    value.catch(() => {});
    throw refusal(`${label} cannot be read.`);
  }
  return { name, label, format, read };
}

function partsOf(text: string, names: readonly string[]): Parts {
  if (/\{\{\s*[\w$]/.test(text)) throw mistake('Placeholders take single braces.', 'Write {key}, not {{key}}.');
  const parts: Parts = [];
  let at = 0;
  for (const match of text.matchAll(PLACEHOLDER)) {
    parts.push(text.slice(at, match.index), placeholderOf(match, names));
    at = match.index + match[0].length;
  }
  parts.push(text.slice(at));
  const unread = parts.map((part) => (typeof part === 'string' ? /\{\s*(\w+)/.exec(part)?.[1] : undefined));
  const broken = unread.find((name) => name !== undefined && names.includes(name));
  if (broken) throw mistake(`The placeholder that starts with {${broken} cannot be read.`, 'Check its closing brace.');
  return parts.filter((part) => part !== '');
}

/** Tells each placeholder what it stands in. `textOf` gives a stretch of `parts` as the far side will read it. */
function inQuery(
  parts: Parts,
  place: Pick<Surroundings, 'name' | 'path'>,
  escape: Escape | undefined,
  textOf = (written: string) => written,
): Parts {
  const stretch = (from: number, to?: number) => textOf(join(parts.slice(from, to), () => '_'));
  return parts.map((part, at) => {
    // A time is written in the user's own pattern.
    if (typeof part === 'string' || part.name === 'from' || part.name === 'to') return part;
    const around = { ...place, before: stretch(0, at), after: stretch(at + 1) };
    return { ...part, keepAsText: textKeeper(part.label, around, escape) };
  });
}

function parameterOf(text: string, names: readonly string[], path: string, escape: Escape | undefined): Parts {
  const [opening = '', name = ''] = /^([^={]*)=/.exec(text) ?? [];
  const value = partsOf(text.slice(opening.length), names);
  const decoded = (written: string) => unescape(written.replaceAll('+', ' '));
  return [...(opening ? [opening] : []), ...inQuery(value, { name: decoded(name), path }, escape, decoded)];
}

function namesIn(parts: Readonly<Parts>): string[] {
  return parts.flatMap((part) => (typeof part === 'string' ? [] : [part.name]));
}

function textsOf(placeholder: Placeholder, scope: Scope): string[] {
  const value = placeholder.read(scope);
  const items: unknown[] = Array.isArray(value) && value.length > 0 ? value : [value];
  return items.map((item) => {
    if (item === OMITTED) return '';
    if (typeof item === 'number' || typeof item === 'bigint' || typeof item === 'boolean') return String(item);
    if (typeof item === 'string' && !/\p{Surrogate}/u.test(item)) return placeholder.keepAsText?.(item) ?? item;
    throw refusal(
      `${placeholder.label} ${item === undefined || item === null ? 'has no value' : 'is not text or a number'}.`,
    );
  });
}

function join(parts: Readonly<Parts>, write: (placeholder: Placeholder) => string): string {
  let text = '';
  for (const part of parts) text += typeof part === 'string' ? part : write(part);
  return text;
}

function renderPath(parts: Readonly<Parts>, scope: Scope): string {
  const path = join(parts, (placeholder) => {
    const text = textsOf(placeholder, scope).map(encodeURIComponent).join(',');
    // `/orders/` is another resource than `/orders/501`.
    if (text === '' && placeholder.read(scope) !== OMITTED) throw refusal(`${placeholder.label} is empty.`);
    return text;
  });
  // Encoding is no cure: clients and proxies decode a path before they resolve it.
  if (DOT_SEGMENT.test(path)) throw refusal('A value would put "." or ".." into the path of the address.');
  return path;
}

function renderParameter(parts: Readonly<Parts>, scope: Scope): string | undefined {
  if (parts.some((part) => typeof part !== 'string' && scope[part.name] === OMITTED)) return undefined;
  const separator = (placeholder: Placeholder) => (placeholder.format === 'repeat' ? `&${parts[0] as string}` : ',');
  return join(parts, (placeholder) => textsOf(placeholder, scope).map(encodeURIComponent).join(separator(placeholder)));
}

/**
 * An address with placeholders in its path and query. Every value is percent-encoded.
 *
 * @example compileUrl('https://erp.example/orders/{key}', ['key']).render({ key: 'A/1' }).pathname // '/orders/A%2F1'
 */
export function compileUrl(text: string, names: readonly string[], escape?: Escape): UrlTemplate {
  const [, authority = '', path = '', query] = /^(https?:\/\/[^/?\\]+)([^?]*)(?:\?(.*))?$/is.exec(text.trim()) ?? [];
  if (text.includes('#')) throw mistake('An address cannot hold "#".', 'Write it as %23.');
  if (authority.slice(authority.lastIndexOf('@') + 1).includes('{')) {
    throw mistake('A placeholder cannot choose the host.', 'Put it after the first "/" of the path.');
  }
  if (!URL.canParse(authority) || /[\\\p{Cc}]/u.test(path)) {
    throw mistake('This address cannot be read.', 'Write a full address, starting with https:// or http://.');
  }
  const base = new URL(authority);
  const pathParts = inQuery(partsOf(path, names), { name: undefined, path }, escape, unescape);
  const parameters = query?.split('&').map((parameter) => parameterOf(parameter, names, path, escape)) ?? [];
  const uses = namesIn([...pathParts, ...parameters.flat()]);
  const isRepeated = (part: string | Placeholder) => typeof part !== 'string' && part.format === 'repeat';
  const isNamed = ([name, ...rest]: Parts) => typeof name === 'string' && rest.length === 1;
  if (pathParts.some(isRepeated) || parameters.some((parts) => parts.some(isRepeated) && !isNamed(parts))) {
    throw mistake('{keys:repeat} must be the whole value of a query parameter.', 'Write ?id={keys:repeat}.');
  }
  if (uses.length === 0) {
    const fixed = new URL(base.origin + path + (query === undefined ? '' : `?${query}`));
    return { base, path, uses, render: () => fixed };
  }
  const { origin } = base;
  const render = (scope: Scope) => {
    const search = parameters.flatMap((parts) => renderParameter(parts, scope) ?? []).join('&');
    return new URL(origin + renderPath(pathParts, scope) + (search && `?${search}`));
  };
  return { base, path, uses, render };
}

/** Text that any header can carry, and that `decodeURIComponent` turns back. Plain ASCII without `%` is unchanged. */
export function headerText(text: string): string {
  return text.replace(UNSAFE_IN_HEADER, encodeURIComponent);
}

/** A header's value with placeholders. */
export function compileHeader(text: string, names: readonly string[]): Template<string> {
  const trimmed = text.trim();
  if (/[^\t -~\xa0-\xff]/.test(trimmed)) throw mistake('A header can hold only one line of Latin-1 text.');
  const parts = partsOf(trimmed, names);
  return {
    uses: namesIn(parts),
    render: (scope) => join(parts, (placeholder) => headerText(textsOf(placeholder, scope).join())),
  };
}

/** A JSON value with placeholders in its texts. One that stands alone keeps its type, so `{keys}` is a list. */
export function compileValue(value: unknown, names: readonly string[], escape?: Escape, field = ''): Template<unknown> {
  if (typeof value === 'string') {
    const parts = inQuery(partsOf(value, names), { name: field }, escape);
    const [first] = parts;
    const uses = namesIn(parts);
    if (parts.length > 1 || typeof first !== 'object') {
      return { uses, render: (scope) => join(parts, (placeholder) => textsOf(placeholder, scope).join()) };
    }
    return { uses, render: (scope) => (scope[first.name] === OMITTED ? undefined : first.read(scope)) };
  }
  if (!Array.isArray(value) && !isRecord(value)) return { uses: [], render: () => value };
  const fields = Object.entries(value).map(([name, item]) => [name, compileValue(item, names, escape, name)] as const);
  const render = (scope: Scope) => {
    const entries = fields.map(([name, field]) => [name, field.render(scope)] as const);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  return { uses: fields.flatMap(([, field]) => field.uses), render };
}
