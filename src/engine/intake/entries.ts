import { type Body, type Headers, JSON_HEADERS } from '../../core/body.ts';
import { hashOfRequest, hashOfValue } from '../../core/content-hash.ts';
import { RefloatError, textOf } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import type { Entry } from '../../core/job.ts';
import { jsonAt, stringifyJson } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { headersOfEdit } from '../../core/payload-edit.ts';
import { EventScope } from '../../core/payload.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { formatSize } from '../../core/units.ts';
import { toVersion } from '../../core/version.ts';
import { linkOf } from '../delivery/links.ts';
import type { Flow } from '../model.ts';

const MOST_SPLIT_ITEMS = 100_000;
/** Each item has the event's headers, and an expression may put all of the event into each. */
const MOST_SPLIT_LENGTH = 128 * 1024 * 1024;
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
  /** Refloat wrote its body from a value. */
  isValue?: boolean | undefined;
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

export function eventOfBytes(body: Body, headers: Readonly<Headers>, origin: Entry['origin']): Event {
  return { body, scope: new EventScope(body, headers), headers: storedHeaders(headers), origin };
}

function eventOfJson(body: string, value: unknown, origin: Entry['origin'], headers: Readonly<Headers>): Event {
  // A number by itself has nowhere to keep its digits, so it is read from the text.
  const scope = new EventScope(body, headers, typeof value === 'number' || JSON.isRawJSON(value) ? undefined : value);
  return { body, scope, headers: undefined, origin, isValue: true };
}

export function eventOfValue(
  value: unknown,
  origin?: Entry['origin'],
  eventHeaders: Readonly<Headers> = JSON_HEADERS,
): Event {
  const headers = asJsonHeaders(eventHeaders);
  const event = eventOfJson(stringifyJson(value), value, origin, headers);
  event.headers = storedHeaders(headers);
  return event;
}

/** A stored job as an event again. */
export function eventOfJob(job: { body: Body; headers: string | null; editedBody: string | null }): Event {
  const headers = readHeaders(job.headers);
  const event =
    job.editedBody === null
      ? eventOfBytes(job.body, headers, undefined)
      : eventOfBytes(job.editedBody, headersOfEdit(headers, job.editedBody), undefined);
  return { ...event, isItem: job.headers?.includes(`"${ITEM_MARK}":`) };
}

/** Event headers around a new JSON body. */
export function asJsonHeaders(headers: Readonly<Headers>): Readonly<Headers> {
  if (headers === JSON_HEADERS) return headers;
  const { 'content-encoding': encoding, ...rest } = headers;
  return { ...rest, ...JSON_HEADERS };
}

const unreadable = (message: Text) => new RefloatError('unreadable_event', message);

function faultOf(value: unknown): Text {
  if (value === undefined || value === null) return say('intake.isMissing');
  if (typeof value === 'string') return say(value.trim() === '' ? 'intake.isEmpty' : 'intake.isUnknownForm');
  if (typeof value === 'number') return say('intake.isInexact');
  return say(Array.isArray(value) ? 'intake.isUnusableList' : 'intake.isNotText');
}

type Setting = 'key' | 'order' | 'version' | 'priority';

function lacks(setting: Setting, rule: Expression, value: unknown): never {
  throw unreadable(say('intake.lacks', { what: say(`intake.${setting}`), rule: rule.text, fault: faultOf(value) }));
}

export function toPriority(value: unknown): number | undefined {
  const priority = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return Number.isInteger(priority) && Math.abs(priority as number) <= MOST_PRIORITY ? (priority as number) : undefined;
}

type Pending<T> = T | Promise<T>;

/** Waits only where it must, since most expressions answer at once. */
function andThen<T, U>(value: Pending<T>, next: (value: T) => Pending<U>): Pending<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

async function readPlace(flow: Flow, scope: EventScope, entry: Entry): Promise<Entry> {
  const { version, order, priority, after: [earlier] = [] } = flow;
  if (earlier) entry.link = await linkOf(earlier, scope, entry.key);
  if (order) {
    const value = await order(scope);
    entry.group = toKey(value) ?? lacks('order', order, value);
  }
  const versionValue = await version?.(scope);
  const priorityValue = await priority?.(scope);
  if (version && versionValue !== undefined && versionValue !== null) {
    entry.version = toVersion(versionValue) ?? lacks('version', version, versionValue);
  }
  if (priority && priorityValue !== undefined && priorityValue !== null) {
    entry.priority = toPriority(priorityValue) ?? lacks('priority', priority, priorityValue);
  }
  return entry;
}

function setAside(entry: Entry, error: unknown): Entry {
  entry.aside = { cause: 'unreadable', reason: textOf(error) };
  return entry;
}

function requireKey({ key }: Flow, event: Event, entry: Entry, value: unknown): void {
  if (entry.key !== '') return;
  if (typeof key === 'function' && event.key === undefined) lacks('key', key, value);
  throw unreadable(say('intake.noKeyGiven'));
}

function applyRules(flow: Flow, event: Event, entry: Entry, keyValue: unknown): Pending<Entry> {
  const { filter } = flow;
  entry.key = toKey(keyValue) ?? '';
  return andThen(!filter || event.isWanted || filter(event.scope), (passes) => {
    if (!isTruthy(passes)) {
      entry.aside = { cause: 'filtered', reason: say('intake.filtered', { filter: filter?.text ?? '' }) };
      return entry;
    }
    requireKey(flow, event, entry, keyValue);
    return flow.version || flow.order || flow.priority || flow.after ? readPlace(flow, event.scope, entry) : entry;
  });
}

function hashOf({ body, scope, isValue, isItem }: Event): string {
  return isValue || isItem ? hashOfValue(scope) : hashOfRequest(body, scope.headers);
}

/** Never throws: what cannot be read becomes a dead letter. */
function entryFor(flow: Flow, event: Event): Pending<Entry> {
  const { key } = flow;
  const entry: Entry = { flow: flow.name, key: '', body: event.body };
  if (event.headers !== undefined) entry.headers = event.headers;
  if (event.origin) entry.origin = event.origin;
  if (event.key !== undefined && !event.isItem) entry.hasOwnKey = true;
  if (event.isWanted && flow.filter) entry.isWanted = true;
  if (flow.delayMs) entry.delayMs = flow.delayMs;
  try {
    const keyValue: unknown = event.key ?? (key === 'hash' ? hashOf(event) : key?.(event.scope));
    const ruled = andThen(keyValue, (value) => applyRules(flow, event, entry, value));
    return ruled instanceof Promise ? ruled.catch((error: unknown) => setAside(entry, error)) : ruled;
  } catch (error) {
    return setAside(entry, error);
  }
}

/**
 * The items that a flow's `split` finds. A path that matches nothing and an empty list both give none, because JSONata
 * does not tell `body.lines[quantity > 0]` without a match from a missing field.
 */
export async function splitItems(split: Expression, scope: EventScope): Promise<unknown[]> {
  const found = (await split(scope)) ?? [];
  const items: unknown[] = Array.isArray(found) ? found : [found];
  if (items.length > MOST_SPLIT_ITEMS) throw unreadable(say('intake.tooManyItems', { most: MOST_SPLIT_ITEMS }));
  return items;
}

async function splitEvent(flow: Flow, split: Expression, event: Event): Promise<Entry[]> {
  const { origin, isWanted } = event;
  const whole = { flow: flow.name, key: '', body: event.body, headers: event.headers, origin };
  const entries: Entry[] = [];
  try {
    const items = await splitItems(split, event.scope);
    // Kept, so that it can be replayed if the `split` turns out to be mistyped.
    if (items.length === 0)
      return [{ ...whole, aside: { cause: 'filtered', reason: say('intake.noItems', { split: split.text }) } }];
    const headers = asJsonHeaders(event.scope.headers);
    const stored = JSON.stringify({ ...headers, [ITEM_MARK]: '' });
    let length = 0;
    for (let at = 0; at < items.length; at++) {
      const part = eventOfJson(jsonAt(items, at), items[at], origin, headers);
      length += part.body.length + stored.length;
      if (length > MOST_SPLIT_LENGTH)
        throw unreadable(say('intake.itemsTooLarge', { size: formatSize(MOST_SPLIT_LENGTH) }));
      part.headers = stored;
      part.isWanted = isWanted;
      const entry = entryFor(flow, part);
      entries.push(entry instanceof Promise ? await entry : entry);
    }
    return entries;
  } catch (error) {
    return [setAside(whole, error)];
  }
}

/** What one event becomes in one flow: an entry, or one for each item where the flow splits. */
export function entriesFor(flow: Flow, event: Event): Pending<Entry[]> {
  if (flow.split && !event.isItem) return splitEvent(flow, flow.split, event);
  return andThen(entryFor(flow, event), (only) => [only]);
}
