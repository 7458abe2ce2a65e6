import { parseJson, stringifyJson } from '../../core/json.ts';
import { RECORDS } from '../tables.ts';
import type { Tx } from '../tx.ts';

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

const read = (row: StoredRecord<string>): StoredRecord => ({ ...row, data: parseJson(row.data) });

export async function getRecords(tx: Tx, kind: string, ids: string[]): Promise<StoredRecord[]> {
  const sql = 'select id, revision, at, data from records where kind = ? and id = any(?)';
  return (await tx.all<StoredRecord<string>>(sql, kind, ids)).map(read);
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

export async function putRecords(tx: Tx, kind: string, records: { id: string; data: unknown }[]): Promise<void> {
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

/** Deletes by id, or up to `limit` of those under a prefix that were last written before a time. Returns how many. */
export function deleteRecords(
  tx: Tx,
  kind: string,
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
