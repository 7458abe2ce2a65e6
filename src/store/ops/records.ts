import { parseJson, stringifyJson } from '../../core/json.ts';
import { RECORDS } from '../tables.ts';
import type { Tx } from '../tx.ts';

/** What each kind of record holds. A feature adds its own kinds beside their types, with `declare module`. */
export interface RecordKinds {
  /** What a connector keeps between runs. */
  note: unknown;
  /** When a backup was taken. */
  backup: number;
  restore: { takenAt: number; at: number };
  /** The job that went out with a look-up's fallback. */
  fallback: number;
  uptime: Uptime;
}

export type RecordKind = keyof RecordKinds;

/** A stretch of time in which a process was receiving these sources. */
export interface Uptime {
  from: number;
  to: number;
  sources: string[];
  /** It was stopped, and answered every request that it had taken. */
  isClean?: boolean | undefined;
  /** Names the listening socket, if something else holds that open between processes. */
  socket?: unknown;
}

/** The operations that take or give a record's data, typed by its kind. */
export interface TypedRecords {
  getRecords<Kind extends RecordKind>(kind: Kind, ids: string[]): Promise<StoredRecord<RecordKinds[Kind]>[]>;
  listRecords<Kind extends RecordKind>(kind: Kind, range?: RecordRange): Promise<StoredRecord<RecordKinds[Kind]>[]>;
  putRecords<Kind extends RecordKind>(kind: Kind, records: { id: string; data: RecordKinds[Kind] }[]): Promise<void>;
  swapRecord<Kind extends RecordKind>(
    kind: Kind,
    id: string,
    revision: number,
    data: RecordKinds[Kind],
  ): Promise<boolean>;
}

/** A JSON document of some feature's, such as an incident or a cursor. Those of a kind sort by id. */
export interface StoredRecord<Data = unknown> {
  id: string;
  revision: number;
  at: number;
  data: Data;
}

export interface RecordRange {
  prefix?: string | undefined;
  /** Continues past this id, in the order of the listing. */
  after?: string | undefined;
  descending?: boolean | undefined;
  limit?: number | undefined;
}

const LAST_CHARACTER = '\u{10ffff}';
const IN_PREFIX = 'kind = ? and id >= ? and id < ?';

const read = <Data>(row: StoredRecord<string>): StoredRecord<Data> => ({ ...row, data: parseJson(row.data) as Data });

export async function getRecords<Kind extends RecordKind>(tx: Tx, kind: Kind, ids: string[]) {
  const sql = 'select id, revision, at, data from records where kind = ? and id = any(?)';
  return (await tx.all<StoredRecord<string>>(sql, kind, ids)).map(read<RecordKinds[Kind]>);
}

export async function listRecords(tx: Tx, kind: string, range: RecordRange = {}): Promise<StoredRecord[]> {
  const { prefix = '', after, descending = false, limit = 1000 } = range;
  const rows = await tx.all<StoredRecord<string>>(
    `select id, revision, at, data from records where ${IN_PREFIX} and id ${descending ? '<' : '>'} ?
     order by id ${descending ? 'desc' : ''} limit ?`,
    kind,
    prefix,
    prefix + LAST_CHARACTER,
    after ?? (descending ? LAST_CHARACTER : ''),
    limit,
  );
  return rows.map(read);
}

export async function putRecords<Kind extends RecordKind>(
  tx: Tx,
  kind: Kind,
  records: { id: string; data: RecordKinds[Kind] }[],
): Promise<void> {
  const latest = new Map(records.map(({ id, data }) => [id, data]));
  const rows = [...latest].map(([id, data]) => ({ kind, id, revision: 1, at: tx.now, data: stringifyJson(data) }));
  const update = 'revision = records.revision + 1, at = excluded.at, data = excluded.data';
  await tx.insert(RECORDS, rows, `on conflict (kind, id) do update set ${update}`);
}

/** Writes only if the record still has `revision` (0: only if there is none). Returns whether it did. */
export async function swapRecord(tx: Tx, kind: string, id: string, revision: number, data: unknown): Promise<boolean> {
  const json = stringifyJson(data);
  if (revision === 0)
    return (await tx.dialect.insert(RECORDS, [kind, id, 1, tx.now, json], 'on conflict do nothing')) > 0;
  const sql = 'update records set revision = revision + 1, at = ?, data = ? where kind = ? and id = ? and revision = ?';
  return (await tx.run(sql, tx.now, json, kind, id, revision)) > 0;
}

/** Copies a record to another id, unless that has one. */
export async function copyRecord(tx: Tx, kind: RecordKind, from: string, to: string): Promise<void> {
  const [record] = await getRecords(tx, kind, [from]);
  if (record) await swapRecord(tx, kind, to, 0, record.data);
}

/** Deletes by id, or up to `limit` of those under a prefix that were last written before a time. Returns how many. */
export function deleteRecords(
  tx: Tx,
  kind: RecordKind,
  which: string[] | { prefix?: string; before?: number; limit?: number },
): Promise<number> {
  if (Array.isArray(which)) return tx.run('delete from records where kind = ? and id = any(?)', kind, which);
  const { prefix = '', before = Number.MAX_SAFE_INTEGER, limit = 5000 } = which;
  const sql = `delete from records where kind = ? and id in (select id from records where ${IN_PREFIX} and at < ? limit ?)`;
  return tx.run(sql, kind, kind, prefix, prefix + LAST_CHARACTER, before, limit);
}

/** Takes a named lease that is free, or extends one that `owner` has. A `ttlMs` of 0 gives it up. */
export async function takeLease(tx: Tx, name: string, owner: string, ttlMs: number): Promise<boolean> {
  const changed = await tx.run(
    `insert into leases (name, owner, expires_at) values (?, ?, ?)
     on conflict (name) do update set owner = excluded.owner, expires_at = excluded.expires_at
     where leases.owner = excluded.owner or leases.expires_at <= ?`,
    name,
    owner,
    tx.now + Math.ceil(ttlMs),
    tx.now,
  );
  return changed > 0;
}
