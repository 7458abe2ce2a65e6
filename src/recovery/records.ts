import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import type { Engine } from '../engine/model.ts';
import type { RecordKind, RecordKinds } from '../store/ops/records.ts';

export interface Paging {
  limit?: number | undefined;
  /** The `next` of the page before. */
  cursor?: string | undefined;
}

export interface Paged<Item> {
  items: Item[];
  next: string | null;
}

export async function readRecord<Kind extends RecordKind>(
  { store }: Engine,
  kind: Kind,
  id: string,
): Promise<RecordKinds[Kind] | undefined> {
  return (await store.getRecords(kind, [id]))[0]?.data;
}

export function writeRecord<Kind extends RecordKind>(
  { store }: Engine,
  kind: Kind,
  id: string,
  data: RecordKinds[Kind],
): Promise<void> {
  return store.putRecords(kind, [{ id, data }]);
}

/** Of records whose ids come from `claimId`. */
export async function newestRecords<Kind extends RecordKind>(engine: Engine, kind: Kind, flow: string, limit: number) {
  const records = await engine.store.listRecords(kind, { prefix: `${flow}~`, descending: true, limit });
  return records.map(({ data }) => data);
}

const stampOf = (id: string) => id.slice(id.lastIndexOf('~') + 1);
const placeOf = (id: string) => `${stampOf(id)} ${id}`;

/** A page of such records from several flows, newest first. Its cursor is the last id. */
export async function pageOfRecords<Kind extends RecordKind>(
  { store }: Engine,
  kind: Kind,
  flows: string[],
  { limit = 50, cursor }: Paging,
): Promise<Paged<RecordKinds[Kind]>> {
  if (cursor !== undefined && !/~\d{8}-\d{9}$/.test(cursor))
    throw new RefloatError('invalid_cursor', say('recovery.invalidCursor'));
  const lists = flows.map((flow) => {
    const twin = cursor && `${flow}~${stampOf(cursor)}`;
    // Another flow's record of the same millisecond may still be to come.
    const after = twin && twin < cursor ? `${twin}~` : twin;
    return store.listRecords(kind, { prefix: `${flow}~`, after, descending: true, limit: limit + 1 });
  });
  const records = (await Promise.all(lists)).flat().sort((a, b) => (placeOf(a.id) < placeOf(b.id) ? 1 : -1));
  return {
    items: records.slice(0, limit).map(({ data }) => data),
    next: records.length > limit ? (records[limit - 1]?.id ?? null) : null,
  };
}

/** Stores a new record under an id that sorts by time within its flow. */
export async function claimId<Kind extends RecordKind>(
  { store }: Engine,
  kind: Kind,
  { flow, at }: { flow: string; at: number },
  make: (id: string) => RecordKinds[Kind],
): Promise<RecordKinds[Kind]> {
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
export const lastRestore = (engine: Engine) => readRecord(engine, 'restore', 'last');
