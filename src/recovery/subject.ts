import { RefloatError, messageOf } from '../core/errors.ts';
import type { Page, Reader, Window } from '../core/ports/reader.ts';
import { requestSpacingMs } from '../core/gate.ts';
import { AbortableCall, withCall } from '../io/call.ts';
import { sleep } from '../io/clock.ts';
import type { Engine, Flow, ConfiguredDestination } from '../engine/model.ts';
import { findRecords } from '../engine/delivery/outgoing.ts';
import type { JobPage, JobQuery, JobSummary } from '../store/ops/search.ts';
import type { ReconcileSettings } from './settings.ts';
import type { Paged, Paging, Signature } from './types.ts';

/** A flow, with all that recovering it needs. */
export interface Subject {
  engine: Engine;
  flow: Flow;
  settings: ReconcileSettings;
}

const MOST_LOOKUPS_AT_ONCE = 8;

export async function readRecord<Data>({ store }: Engine, kind: string, id: string): Promise<Data | undefined> {
  return (await store.getRecords(kind, [id]))[0]?.data as Data | undefined;
}

export function writeRecord({ store }: Engine, kind: string, id: string, data: unknown): Promise<void> {
  return store.putRecords(kind, [{ id, data }]);
}

/** Of records whose ids come from `claimId`. */
export async function newestRecords<Data>(engine: Engine, kind: string, flow: string, limit: number): Promise<Data[]> {
  const records = await engine.store.listRecords(kind, { prefix: `${flow}~`, descending: true, limit });
  return records.map(({ data }) => data as Data);
}

const stampOf = (id: string) => id.slice(id.lastIndexOf('~') + 1);
const placeOf = (id: string) => `${stampOf(id)} ${id}`;

/** A page of such records from several flows, newest first. Its cursor is the last id. */
export async function pageOfRecords<Data>(
  { store }: Engine,
  kind: string,
  flows: string[],
  { limit = 50, cursor }: Paging,
): Promise<Paged<Data>> {
  if (cursor !== undefined && !/~\d{8}-\d{9}$/.test(cursor))
    throw new RefloatError('invalid_cursor', 'That cursor is not the `next` of an earlier page.');
  const lists = flows.map((flow) => {
    const twin = cursor && `${flow}~${stampOf(cursor)}`;
    // Another flow's record of the same millisecond may still be to come.
    const after = twin && twin < cursor ? `${twin}~` : twin;
    return store.listRecords(kind, { prefix: `${flow}~`, after, descending: true, limit: limit + 1 });
  });
  const records = (await Promise.all(lists)).flat().sort((a, b) => (placeOf(a.id) < placeOf(b.id) ? 1 : -1));
  return {
    items: records.slice(0, limit).map(({ data }) => data as Data),
    next: records.length > limit ? (records[limit - 1]?.id ?? null) : null,
  };
}

/** Stores a new record under an id that sorts by time within its flow. */
export async function claimId<Data>(
  { store }: Engine,
  kind: string,
  { flow, at }: { flow: string; at: number },
  make: (id: string) => Data,
): Promise<Data> {
  for (let time = at; ; time++) {
    const id = `${flow}~${new Date(time)
      .toISOString()
      .replace(/\D/g, '')
      .replace(/^\d{8}/, '$&-')}`;
    const data = make(id);
    if (await store.swapRecord(kind, id, 0, data)) return data;
  }
}

/** When the store was last restored, and from a backup of what time. */
export const lastRestore = (engine: Engine) => readRecord<{ takenAt: number; at: number }>(engine, 'restore', 'last');

export function requireReason({ reason }: Signature, deed: string): void {
  if (!reason?.trim()) throw new RefloatError('reason_required', `${deed} needs a reason, for whoever asks later.`);
}

/** An error's words, safe to store and show. */
export function problemOf({ secrets }: Engine, error: unknown): { message: string; hint: string | null } {
  const hint = error instanceof RefloatError ? error.hint : undefined;
  return { message: secrets.redact(messageOf(error)), hint: hint ? secrets.redact(hint) : null };
}

export async function* allJobs({ store }: Engine, query: JobQuery, limit = 1000): AsyncGenerator<JobSummary[]> {
  let cursor: string | undefined;
  do {
    const page: JobPage = await store.listJobs({ ...query, oldestFirst: true, limit, cursor });
    if (page.items.length > 0) yield page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

export async function jobsOfKeys({ engine, flow }: Subject, keys: string[]): Promise<Map<string, JobSummary>> {
  const jobs = keys.length > 0 ? await engine.store.jobsByKey(flow.name, keys) : [];
  return new Map(jobs.map((job) => [job.key, job]));
}

export async function* readPages(reader: Reader, window: Window, signal?: AbortSignal): AsyncGenerator<Page> {
  signal?.throwIfAborted();
  const call = new AbortableCall();
  const abort = () => call.abort(signal?.reason as Error);
  signal?.addEventListener('abort', abort);
  try {
    for await (const page of reader.read(window, call)) {
      signal?.throwIfAborted();
      yield page;
    }
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** Looks keys up within the destination's concurrency and rate. It throws if any of them cannot be told. */
export async function findAll(
  { clock }: Engine,
  destination: ConfiguredDestination,
  keys: string[],
  signal?: AbortSignal,
): Promise<Map<string, unknown[]>> {
  const { timeoutMs, concurrency } = destination.policy;
  const spacingMs = requestSpacingMs(destination.policy);
  const found = new Map<string, unknown[]>();
  const left = [...keys].reverse();
  const work = async () => {
    for (let key: string | undefined; (key = left.pop()) !== undefined;) {
      const wanted = key;
      if (spacingMs > 0) await sleep(clock, spacingMs, signal);
      const records = await withCall({ timeoutMs, signal, clock }, (call) =>
        findRecords(destination, wanted, call),
      ).catch((cause: unknown) => {
        left.length = 0;
        const hint = cause instanceof RefloatError ? cause.hint : undefined;
        throw new RefloatError('lookup_failed', `Looking up ${wanted} failed: ${messageOf(cause)}`, { hint, cause });
      });
      found.set(key, records);
    }
  };
  await Promise.all(Array.from({ length: spacingMs > 0 ? 1 : Math.min(concurrency, MOST_LOOKUPS_AT_ONCE) }, work));
  return found;
}
