import { JSON_HEADERS } from '../../core/body.ts';
import { hashOfValue } from '../../core/content-hash.ts';
import type { Expression } from '../../core/expression.ts';
import type { Entry } from '../../core/job.ts';
import { jsonAt } from '../../core/json.ts';
import { EventScope } from '../../core/payload.ts';
import type { Window } from '../../core/ports/reader.ts';
import {
  asJsonHeaders,
  entriesFor,
  eventOfJob,
  eventOfValue,
  splitItems,
  type Event,
} from '../../engine/intake/entries.ts';
import type { Engine, Flow } from '../../engine/model.ts';
import type { JobSummary } from '../../store/ops/search.ts';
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

/** Stored jobs as events again, under the keys that they have. Those whose payload is gone are left out. */
export async function eventsOfJobs({ store }: Engine, jobs: Pick<JobSummary, 'id' | 'key'>[]): Promise<Event[]> {
  const keys = new Map(jobs.map(({ id, key }) => [id, key]));
  return (await store.payloads([...keys.keys()])).flatMap(({ id, body, ...rest }) =>
    body === null ? [] : { ...eventOfJob({ ...rest, body }), key: keys.get(id), isWanted: true, isItem: true },
  );
}

async function* storedItems({ engine, flow }: FlowContext, window: Window): AsyncGenerator<Item[]> {
  for await (const jobs of allJobs(engine, { flow: flow.name, ...window }, 200)) {
    const standing = jobs.filter(
      ({ state, cause }) =>
        !['filtered', 'superseded', 'conflict', 'duplicate'].includes(state) && cause !== 'unreadable',
    );
    yield (await eventsOfJobs(engine, standing)).map((stored) => ({ scope: stored.scope, stored }));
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

/** The entry that intake would make of it. */
export async function entryOf(
  flow: Flow,
  { scope, whole = scope, stored }: Item,
  key: string,
): Promise<Entry | undefined> {
  const entries = await entriesFor(flow, stored ?? eventOfValue(whole.body, 'list', whole.headers));
  const entry = entries.find((each) => each.key === key || entries.length === 1);
  return entry && { ...entry, origin: 'list' };
}
