import { STAGE } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { dropDetails, dropJobs } from './prune.ts';

const MOST_DROPPED = 5000;

export type Droppable = 'closed' | 'open' | 'waiting';

/**
 * Deletes a stream's data until `bytes` are freed: dead letters that are closed, then open ones, then the oldest
 * that waits. It stops after the kind that is `upTo`. Returns how many batches went.
 */
export async function dropOldest(tx: Tx, flow: string, bytes: number, upTo: Droppable = 'waiting'): Promise<number> {
  const ids: number[] = [];
  let freed = 0;
  const take = async (sql: string) => {
    const before = { jobs: ids.length, bytes: freed };
    const rows = freed < bytes ? await tx.tuples<[number, number]>(sql, flow) : [];
    for (const [id, size] of rows) {
      if (freed >= bytes) break;
      ids.push(id);
      freed += size;
    }
    return { jobs: ids.length - before.jobs, bytes: freed - before.bytes };
  };
  const letters = (statuses: string) =>
    `select s.id, coalesce(octet_length(j.body), octet_length(j.bytes)) from shelf s join jobs j on j.id = s.id
     where s.flow = ? and s.status in (${statuses}) order by s.id limit ${MOST_DROPPED} for update of s skip locked`;

  const closed = await take(letters(`'discarded', 'resolved'`));
  if (upTo !== 'closed' && closed.jobs < MOST_DROPPED) {
    const open = await take(letters(`'pending'`));
    const waiting = await take(
      `select id, size from queue where flow = ? and stage = ${STAGE.fresh}
       order by ${tx.dialect.sql.queueOrder} limit ${upTo === 'waiting' && open.jobs < MOST_DROPPED ? MOST_DROPPED : 0} for update skip locked`,
    );
    tx.count(flow, 'dead', -open.jobs);
    tx.count(flow, 'superseded', open.jobs + waiting.jobs);
    tx.count(flow, 'dropped', open.jobs + waiting.jobs);
    tx.count(flow, 'lettersDropped', open.jobs);
    tx.count(flow, 'bytesDropped', open.bytes + waiting.bytes);
    tx.count(flow, 'bytesOut', waiting.bytes);
    await tx.run('delete from queue where id = any(?)', ids);
  }
  for (const drop of ids.length > 0 ? [dropJobs, dropDetails] : []) await drop(tx, ids);
  return ids.length;
}

/** SQLite only: the room inside its file that is used again before the file grows. */
export async function spareBytes(tx: Tx): Promise<number> {
  const sql = 'select freelist_count * page_size from pragma_freelist_count, pragma_page_size';
  return (await tx.column<number>(sql))[0] ?? 0;
}
