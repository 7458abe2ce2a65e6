// What a source has received, and what becomes of the events that it kept while it had no flow.
import { RefloatError } from '../core/errors.ts';
import type { Admission, Entry } from '../core/job.ts';
import { clip } from '../core/key.ts';
import { say } from '../core/sentences/index.ts';
import { suggestion } from '../core/suggest.ts';
import { type Event, eventOfJob } from '../engine/intake/entries.ts';
import { storeInFlows } from '../engine/intake/fan-out.ts';
import { type Refusal, refusalsOf } from '../engine/intake/refusals.ts';
import type { Engine, Flow, Source } from '../engine/model.ts';
import { INBOX_PREFIX, type KeptCount, type KeptFilter } from '../store/ops/inbox.ts';
import type { StoredState } from '../store/ops/rows.ts';
import { takingTurns } from './turns.ts';

const LATEST = 20;
const EXCERPT = 120;

export interface InboxEvent {
  id: number;
  receivedAt: number;
  /** Null, like `key`, for an event that is kept. */
  flow: string | null;
  key: string | null;
  state: StoredState | 'kept';
  /** The start of a kept event. */
  excerpt: string | null;
}

export interface Inbox {
  source: string;
  /** Where its sender posts. Null for a source that is only listed. */
  url: string | null;
  flows: string[];
  kept: KeptCount;
  /** The latest, newest first. An event shows once for each flow that took it. */
  events: InboxEvent[];
  refusals: Refusal[];
}

/** What became of the kept events, counted as jobs. */
export type Handed = Record<Admission['status'], number> & { events: number };

export interface Choice extends KeptFilter {
  who: string;
  signal?: AbortSignal | undefined;
}

export const flowsFrom = ({ flows }: Pick<Engine, 'flows'>, source: string): Flow[] =>
  [...flows.values()].filter((flow) => flow.source?.name === source);

export function sourceNamed({ sources }: Pick<Engine, 'sources'>, name: string): Source {
  const source = sources.get(name);
  if (source) return source;
  const hint = suggestion(name, [...sources.keys()]);
  throw new RefloatError('unknown_source', say('inbox.unknownSource', { name }), { hint });
}

/** With those that have left the config and still keep events. */
export async function inboxNames({ sources, store }: Engine): Promise<string[]> {
  const names = [...sources.keys()];
  for (const scope of Object.keys(await store.totals())) {
    const source = scope.slice(INBOX_PREFIX.length);
    if (!scope.startsWith(INBOX_PREFIX) || sources.has(source)) continue;
    if ((await store.countKept({ source })).count > 0) names.push(source);
  }
  return names;
}

async function checkInboxName(engine: Engine, name: string): Promise<void> {
  if (!engine.sources.has(name) && !(await inboxNames(engine)).includes(name)) sourceNamed(engine, name);
}

async function latestEvents({ store, secrets }: Engine, source: string, flows: string[]): Promise<InboxEvent[]> {
  const inbox = INBOX_PREFIX + source;
  const pages = await Promise.all([inbox, ...flows].map((flow) => store.listJobs({ flow, limit: LATEST })));
  const jobs = pages.flatMap(({ items }) => items).sort((a, b) => b.receivedAt - a.receivedAt || b.id - a.id);
  const latest = jobs.slice(0, LATEST);
  const keptIds = latest.filter(({ flow }) => flow === inbox).map(({ id }) => id);
  // More is read than is shown, so that a secret at the cut is still recognised.
  const starts = new Map(keptIds.length > 0 ? await store.excerpts(keptIds, 8 * EXCERPT) : []);
  return latest.map(({ id, receivedAt, flow, key, state }) => {
    if (flow !== inbox) return { id, receivedAt, flow, key, state, excerpt: null };
    const excerpt = clip(secrets.redact(starts.get(id) ?? '').replace(/\s+/g, ' '), EXCERPT);
    return { id, receivedAt, flow: null, key: null, state: 'kept', excerpt };
  });
}

export async function readInbox(engine: Engine, source: string): Promise<Inbox> {
  await checkInboxName(engine, source);
  const flows = flowsFrom(engine, source).map(({ name }) => name);
  const [kept, events, refusals] = await Promise.all([
    engine.store.countKept({ source }),
    latestEvents(engine, source, flows),
    refusalsOf(engine, source),
  ]);
  const url = engine.sources.get(source)?.sender ? `${engine.publicUrl}/hooks/${source}` : null;
  return { source, url, flows, kept, events, refusals };
}

export async function countKept(engine: Engine, filter: KeptFilter): Promise<KeptCount> {
  await checkInboxName(engine, filter.source);
  return engine.store.countKept(filter);
}

export interface KeptEvent {
  id: number;
  receivedAt: number;
  event: Event;
}

/** Oldest first. */
export async function* keptPages({ store }: Engine, filter: KeptFilter): AsyncGenerator<KeptEvent[]> {
  const { source, from, upTo } = filter;
  const pageAfter = (last?: { id: number; receivedAt: number }) => store.keptEvents({ source, from, upTo }, last);
  for (let rows = await pageAfter(); rows.length > 0; rows = await pageAfter(rows.at(-1))) {
    const times = new Map(rows.map(({ id, receivedAt }) => [id, receivedAt]));
    for (const ids of await store.payloadPages([...times.keys()])) {
      yield (await store.payloads(ids)).map(({ id, body, headers }) => ({
        id,
        receivedAt: times.get(id) as number,
        event: { ...eventOfJob({ body: body ?? '', headers, editedBody: null }), origin: 'webhook' },
      }));
    }
  }
}

/** Gives kept events to each flow of their source, in the order in which they came. They then leave the inbox. */
export async function handOver(engine: Engine, { who, signal, ...filter }: Choice): Promise<Handed> {
  const { source } = filter;
  await checkInboxName(engine, source);
  const flows = flowsFrom(engine, source);
  if (flows.length === 0)
    throw new RefloatError('no_flow', say('inbox.noFlow', { source }), { hint: say('inbox.addFlow', { source }) });
  const giveWay = takingTurns(signal);
  const handed: Handed = { events: 0, added: 0, duplicate: 0, conflict: 0, filtered: 0, superseded: 0, dead: 0 };
  for await (const page of keptPages(engine, filter)) {
    for (const { event, receivedAt } of page) {
      await giveWay();
      // With its own time, an old state does not replace one that has come since.
      const submit = async (entries: Entry[]) => {
        const admissions = await engine.submit(entries.map((entry) => ({ ...entry, arrivedAt: receivedAt })));
        for (const { status } of admissions) handed[status]++;
        return admissions;
      };
      await storeInFlows({ submit }, flows, event);
    }
    // If this is cut short, handing them over again finds duplicates.
    handed.events += await engine.store.dropKept(
      source,
      page.map(({ id }) => id),
    );
  }
  engine.log.info({ source, who, events: handed.events }, 'Kept events were handed to their flows');
  return handed;
}

export async function discardKept(engine: Engine, { who, signal, ...filter }: Choice): Promise<number> {
  const { store, log } = engine;
  await checkInboxName(engine, filter.source);
  let count = 0;
  for (let rows = await store.keptEvents(filter); rows.length > 0; rows = await store.keptEvents(filter)) {
    signal?.throwIfAborted();
    count += await store.dropKept(
      filter.source,
      rows.map(({ id }) => id),
    );
  }
  log.info({ source: filter.source, who, events: count }, 'Kept events were discarded');
  return count;
}
