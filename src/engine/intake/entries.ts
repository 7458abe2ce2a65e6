import { type Body, type Headers, JSON_HEADERS } from '../../core/body.ts';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import type { Entry } from '../../core/job.ts';
import { stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';
import { EventScope } from '../../core/payload.ts';
import { toVersion } from '../../core/version.ts';
import type { Flow } from '../model.ts';

const MOST_SPLIT_ITEMS = 100_000;
export const MOST_PRIORITY = 1_000_000;

/** One thing that happened, before any flow has looked at it. */
export interface Event {
  body: Body;
  scope: EventScope;
  /** As stored. */
  headers: string | undefined;
  origin: Entry['origin'];
  /** Used instead of the flow's key. */
  key?: string | undefined;
  /** Skips the filter, because a person asked for it to be sent. */
  isWanted?: boolean | undefined;
  /** It is already one item of a split. */
  isItem?: boolean | undefined;
}

function storedHeaders(headers: Readonly<Headers>): string | undefined {
  const json = headers === JSON_HEADERS ? PLAIN_JSON : JSON.stringify(headers);
  return json === PLAIN_JSON ? undefined : json;
}
const PLAIN_JSON = JSON.stringify(JSON_HEADERS);

/** Marks a stored item of a split. No real header can have this name. */
const ITEM_MARK = ' item';

/** Neighbours often have the same, and a relay's batches nearly always. */
let lastRead = { stored: PLAIN_JSON, headers: JSON_HEADERS };

export function readHeaders(stored: string | null | undefined): Readonly<Headers> {
  if (!stored) return JSON_HEADERS;
  if (stored === lastRead.stored) return lastRead.headers;
  const headers = JSON.parse(stored) as Headers;
  if (ITEM_MARK in headers) delete headers[ITEM_MARK];
  lastRead = { stored, headers: Object.freeze(headers) };
  return headers;
}

/** Event headers around a new JSON body. */
export function asJsonHeaders(headers: Readonly<Headers>): Readonly<Headers> {
  if (headers === JSON_HEADERS) return headers;
  const { 'content-encoding': encoding, ...rest } = headers;
  return { ...rest, ...JSON_HEADERS };
}

export function eventOfBytes(body: Body, headers: Readonly<Headers>, origin: Entry['origin']): Event {
  return { body, scope: new EventScope(body, headers), headers: storedHeaders(headers), origin };
}

export function eventOfValue(
  value: unknown,
  origin?: Entry['origin'],
  eventHeaders: Readonly<Headers> = JSON_HEADERS,
): Event {
  const body = stringifyJson(value);
  const headers = asJsonHeaders(eventHeaders);
  return { body, scope: new EventScope(body, headers, value), headers: storedHeaders(headers), origin };
}

/** A stored job as an event again. An edited payload is always JSON. */
export function eventOfJob(job: { body: Body; headers: string | null; editedBody: string | null }): Event {
  const headers = readHeaders(job.headers);
  const event =
    job.editedBody === null
      ? eventOfBytes(job.body, headers, undefined)
      : eventOfBytes(job.editedBody, asJsonHeaders(headers), undefined);
  return { ...event, isItem: job.headers?.includes(`"${ITEM_MARK}":`) };
}

const unreadable = (message: string) => new RefloatError('unreadable_event', message);

function describe(value: unknown): string {
  if (value === undefined || value === null) return 'is missing';
  if (typeof value === 'string') return value.trim() === '' ? 'is empty' : 'is not in a known form';
  return typeof value === 'number'
    ? 'is not an exact number'
    : `is ${Array.isArray(value) ? 'a list with an unusable part' : 'not text or a number'}`;
}

function required<T>(read: T | undefined, value: unknown, what: string, expression: Expression): T {
  if (read === undefined) throw unreadable(`No ${what}: ${expression.text} ${describe(value)}.`);
  return read;
}

export function toPriority(value: unknown): number | undefined {
  const priority = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return Number.isInteger(priority) && Math.abs(priority as number) <= MOST_PRIORITY ? (priority as number) : undefined;
}

async function readPlace(flow: Flow, scope: EventScope, entry: Entry): Promise<void> {
  const { version, order, priority } = flow;
  if (order) {
    const value = await order(scope);
    entry.group = required(toKey(value), value, 'order group', order);
  }
  const versionValue = await version?.(scope);
  const priorityValue = await priority?.(scope);
  if (version && versionValue !== undefined && versionValue !== null) {
    entry.version = required(toVersion(versionValue), versionValue, 'version (a number or an ISO time)', version);
  }
  if (priority && priorityValue !== undefined && priorityValue !== null) {
    entry.priority = required(toPriority(priorityValue), priorityValue, 'priority (a whole number)', priority);
  }
}

function setAside(entry: Entry, error: unknown): Entry {
  entry.aside = { cause: 'unreadable', reason: messageOf(error) };
  return entry;
}

function requireKey({ key }: Flow, event: Event, entry: Entry, value: unknown): Entry {
  if (entry.key !== '') return entry;
  const hasRule = typeof key === 'function' && event.key === undefined;
  throw unreadable(hasRule ? `No key: ${key.text} ${describe(value)}.` : 'No key was given.');
}

async function applyRules(flow: Flow, event: Event, entry: Entry, pendingKey: unknown): Promise<Entry> {
  const { filter } = flow;
  const value = await pendingKey;
  entry.key = toKey(value) ?? '';
  if (filter && !event.isWanted && !isTruthy(await filter(event.scope))) {
    entry.aside = { cause: 'filtered', reason: `It does not pass the filter: ${filter.text}` };
    return entry;
  }
  await readPlace(flow, event.scope, requireKey(flow, event, entry, value));
  return entry;
}

/** Never throws: what cannot be read becomes a dead letter. A flow with only a plain key is answered at once. */
function entryFor(flow: Flow, event: Event): Entry | Promise<Entry> {
  const { key } = flow;
  const entry: Entry = { flow: flow.name, key: '', body: event.body };
  if (event.headers !== undefined) entry.headers = event.headers;
  if (event.origin) entry.origin = event.origin;
  if (flow.delayMs) entry.delayMs = flow.delayMs;
  try {
    const value: unknown = event.key ?? (key === 'hash' ? digestOf(event.body) : key?.(event.scope));
    if (value instanceof Promise || flow.filter || flow.version || flow.order || flow.priority) {
      return applyRules(flow, event, entry, value).catch((error: unknown) => setAside(entry, error));
    }
    entry.key = toKey(value) ?? '';
    return requireKey(flow, event, entry, value);
  } catch (error) {
    return setAside(entry, error);
  }
}

async function splitEvent(flow: Flow, split: Expression, event: Event): Promise<Entry[]> {
  const whole = { flow: flow.name, key: '', body: event.body, headers: event.headers, origin: event.origin };
  let items: unknown[];
  try {
    const found = await split(event.scope);
    if (found === undefined || found === null) throw unreadable(`Nothing to split: ${split.text} is missing.`);
    items = Array.isArray(found) ? found : [found];
    if (items.length > MOST_SPLIT_ITEMS) throw unreadable(`It splits into more than ${MOST_SPLIT_ITEMS} items.`);
  } catch (error) {
    return [{ ...whole, aside: { cause: 'unreadable', reason: messageOf(error) } }];
  }
  if (items.length === 0)
    return [{ ...whole, aside: { cause: 'filtered', reason: `${split.text} is an empty list.` } }];

  const headers = JSON.stringify({ ...asJsonHeaders(event.scope.headers), [ITEM_MARK]: '' });
  const entries: Entry[] = [];
  for (const item of items) {
    const part = eventOfValue(item, event.origin, event.scope.headers);
    entries.push(await entryFor(flow, { ...part, headers, isWanted: event.isWanted }));
  }
  return entries;
}

/** What one event becomes in one flow: an entry, or one for each item where the flow splits. */
export function entriesFor(flow: Flow, event: Event): Entry[] | Promise<Entry[]> {
  if (flow.split && !event.isItem) return splitEvent(flow, flow.split, event);
  const entry = entryFor(flow, event);
  return entry instanceof Promise ? entry.then((only) => [only]) : [entry];
}
