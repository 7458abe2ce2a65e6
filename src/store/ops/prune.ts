import { hashOfStored } from '../../core/content-hash.ts';
import { say } from '../../core/sentences/index.ts';
import { HOLDER, JOBS, type JobRow, KEPT } from '../tables.ts';
import type { JobKey, Tx } from '../tx.ts';
import { bodyOf, countShelved, readExtra, shelfReason, writeJson } from './rows.ts';
import { dropShares } from './shared-bodies.ts';

const BATCH = 500;
const BATCH_BYTES = 16 * 1024 * 1024;

export async function dropDetails(tx: Tx, ids: number[]): Promise<void> {
  for (const table of ['attempts', 'steps', 'edits']) await tx.run(`delete from ${table} where job = any(?)`, ids);
}

export async function dropJobs(tx: Tx, ids: number[]): Promise<void> {
  // Only a stream's jobs have their id for a variant.
  const letters = await tx.tuples<[string, number]>(
    `select j.flow, coalesce(octet_length(j.body), octet_length(j.bytes)) from shelf s join jobs j on j.id = s.id
     where s.id = any(?) and j.variant = j.id and s.status <> 'replayed'`,
    ids,
  );
  for (const [flow, size] of letters) countShelved(tx, flow, size, -1);
  await tx.dialect.keys.forget(
    await tx.all<JobKey>('delete from jobs where id = any(?) returning id, flow, key, variant', ids),
  );
  await dropShares(tx, ids);
  await tx.run('delete from shelf where id = any(?)', ids);
  for (const table of ['actions', 'sightings', 'results']) await tx.run(`delete from ${table} where job = any(?)`, ids);
}

/** Removes payloads and what was said about them. A key's holder stays as a small row; any other job goes whole. */
export async function dropPayloads(tx: Tx, ids: number[], kept: number): Promise<void> {
  // Deleted and written again, because SQLite does not give back the room of a row that shrinks in place.
  const holders = await tx.all<JobRow>(`delete from jobs where id = any(?) and variant = ${HOLDER} returning *`, ids);
  const keys = holders.map((job) => {
    const body = bodyOf(job);
    const extra = readExtra(job.extra);
    return {
      ...job,
      kept,
      headers: null,
      body: null,
      bytes: null,
      extra: writeJson({ ...extra, digest: body === null ? extra.digest : hashOfStored(body, job.headers) }),
    };
  });
  await tx.insert(JOBS, keys);
  const held = new Set(holders.map(({ id }) => id));
  await dropJobs(
    tx,
    ids.filter((id) => !held.has(id)),
  );
  await dropDetails(tx, ids);
  // A result outlives its payload, since a job that needs it may come much later.
  if (kept === KEPT.erased) await tx.run('delete from results where job = any(?)', ids);
  // A reason can quote the payload.
  const { reason, sentence = null } = shelfReason(say('reason.payloadGone'));
  await tx.run('update shelf set reason = ?, sentence = ? where id = any(?)', reason, sentence, [...held]);
}

/** Where a pass over a flow has got to. */
export type PrunePosition = [receivedAt: number, id: number];

/** Drops one batch of payloads that finished before `before`. Returns where to go on from, or null at the end. */
export async function prunePayloads(
  tx: Tx,
  flow: string,
  before: number,
  after: PrunePosition = [0, 0],
  keepsHolders = false,
): Promise<PrunePosition | null> {
  const candidates = await tx.tuples<[...PrunePosition, size: number | null, isNeeded: number]>(
    `select j.received_at, j.id, coalesce(octet_length(j.body), octet_length(j.bytes)),
       case when exists (select 1 from queue where id = j.id)
         or exists (select 1 from shelf where id = j.id and (status = 'pending' or at >= ?))
         or exists (select 1 from attempts where job = j.id and at >= ?) then 1 else 0 end
     from jobs j where flow = ? and kept = ${KEPT.whole} and (received_at, id) > (?, ?) and received_at < ?
       ${keepsHolders ? `and variant + 0 <> ${HOLDER}` : ''}
     order by received_at, id limit ${BATCH} for update of j`,
    before,
    before,
    flow,
    ...after,
    before,
  );
  let bytes = 0;
  const batch = candidates.filter(([, , size]) => (bytes += size ?? 0) - (size ?? 0) < BATCH_BYTES);
  const finished = batch.filter(([, , , isNeeded]) => !isNeeded).map(([, id]) => id);
  // Reconciling may have reopened one while this waited for its lock.
  const reopened = new Set(
    await tx.column<number>(`select id from shelf where id = any(?) and status = 'pending'`, finished),
  );
  await dropPayloads(
    tx,
    finished.filter((id) => !reopened.has(id)),
    KEPT.pruned,
  );
  const last = batch.at(-1);
  return last ? [last[0], last[1]] : null;
}

/** Forgets one batch of keys received before `before`. Returns true if there may be more. */
export async function pruneKeys(tx: Tx, flow: string, before: number): Promise<boolean> {
  const rows = await tx.tuples<[number, string | null]>(
    `select id, extra from jobs where flow = ? and kept in (${KEPT.pruned}, ${KEPT.erased}) and received_at < ? limit ${BATCH}`,
    flow,
    before,
  );
  const ids = rows.map(([id]) => id);
  await dropJobs(tx, ids);
  await tx.run(
    'delete from delivered where lane = any(?) and job = any(?)',
    rows.flatMap(([, extra]) => readExtra(extra).lane ?? []),
    ids,
  );
  return rows.length === BATCH;
}
