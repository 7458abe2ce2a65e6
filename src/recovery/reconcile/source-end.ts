import { JSON_HEADERS } from '../../core/body.ts';
import { hashOfValue } from '../../core/content-hash.ts';
import type { Expression } from '../../core/expression.ts';
import type { Entry } from '../../core/job.ts';
import { jsonAt, stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';
import { EventScope } from '../../core/payload.ts';
import type { Window } from '../../core/ports/reader.ts';
import { asJsonHeaders, entriesFor, eventOfValue, splitItems, type Event } from '../../engine/intake/entries.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { Flow } from '../../engine/model.ts';
import type { FlowContext } from '../flow-context.ts';
import { readPages } from '../reads.ts';
import { allJobs } from '../stored-jobs.ts';

/** One would-be job at the source. A listed record gets its bytes only if it is filed. */
export interface Item {
  scope: EventScope;
  /** The listed record that it is, or is a part of. */
  whole?: EventScope;
  stored?: Event;
}

export const itemOfJob = (stored: Event): Item => ({ scope: stored.scope, stored });

async function* storedItems({ engine, flow }: FlowContext, window: Window): AsyncGenerator<Item[]> {
  for await (const jobs of allJobs(engine, { flow: flow.name, ...window }, 200)) {
    const standing = jobs.filter(
      ({ state, cause }) =>
        !['filtered', 'superseded', 'conflict', 'duplicate'].includes(state) && cause !== 'unreadable',
    );
    yield [...(await eventsOfJobs(engine, standing)).values()].map(itemOfJob);
  }
}

async function partsOf(flow: Flow, whole: EventScope): Promise<Item[]> {
  const parts = await splitItems(flow.split as Expression, whole);
  return parts.map((part, at) => ({
    scope: new EventScope(typeof part === 'number' ? jsonAt(parts, at) : 'null', whole.headers, part),
    whole,
  }));
}

/** What the source lists for a window. Where it cannot be listed, what Refloat received stands in. */
export async function* sourceItems(context: FlowContext, window: Window, signal?: AbortSignal): AsyncGenerator<Item[]> {
  const { flow } = context;
  const reader = flow.source?.reader;
  if (!reader) {
    yield* storedItems(context, window);
    return;
  }
  for await (const { records, headers } of readPages(reader, window, signal)) {
    const items: Item[] = records.map((record, at) => ({
      scope: new EventScope('null', asJsonHeaders(headers?.[at] ?? JSON_HEADERS), record),
    }));
    yield flow.split ? (await Promise.all(items.map(({ scope }) => partsOf(flow, scope)))).flat() : items;
  }
}

/** The value of its key, or a promise of it. */
export function keyValueOf({ key }: Flow, { scope, stored }: Item): unknown {
  return stored?.key ?? (key === 'hash' ? hashOfValue(scope) : key?.(scope));
}

/** The key under which an item is joined. A dropped record needs none of its own. */
export function joinKey(value: unknown, item: Item): string {
  return toKey(value) ?? `(no key) ${digestOf(stringifyJson(item.scope.body)).slice(0, 12)}`;
}

/** Makes the entries that intake would make of items. It splits a record once, however many of its parts are asked for. */
export function entryMaker(flow: Flow) {
  let last: { whole: EventScope; isWanted: boolean; entries: Map<string, Entry> } | undefined;
  return async ({ scope, whole = scope, stored }: Item, key: string, isWanted: boolean): Promise<Entry | undefined> => {
    if (last?.whole !== whole || last.isWanted !== isWanted) {
      const entries = await entriesFor(
        flow,
        stored ?? { ...eventOfValue(whole.body, 'list', whole.headers), isWanted },
      );
      last = { whole, isWanted, entries: new Map(entries.toReversed().map((entry) => [entry.key, entry])) };
    }
    const entry = last.entries.size === 1 ? last.entries.values().next().value : last.entries.get(key);
    return entry && { ...entry, origin: 'list' };
  };
}
