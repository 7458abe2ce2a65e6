import { HOUR } from '../../core/units.ts';
import type { Tx } from '../tx.ts';
import { readActions, type Action } from './actions.ts';
import { listActions } from './search.ts';

/** What a person did to a flow, to one job, or to many at once. `job` is the last of those. */
export interface HistoryEntry extends Action {
  id: number;
  /** How many jobs it touched. */
  count: number;
  /** The keys of the last few. */
  keys: string[];
}

export interface HistoryQuery {
  flow: string;
  limit: number;
  /** The `next` of the page before. */
  before?: number | undefined;
  /** Joins the rows of a bulk action, which has one for each job. */
  grouped?: boolean | undefined;
}

const MOST_KEYS = 3;
/** A long replay signs its batches one after another. */
const LONGEST_ACTION_MS = HOUR;

/** The id of the first row of the bulk action that `last` ends. */
async function startOfBulk(tx: Tx, last: Action & { id: number }): Promise<number> {
  const [other = 0] = await tx.column<number>(
    `select id from actions where flow = ? and id < ? and (who <> ? or action <> ? or at < ?
       or coalesce(note, '') <> (select coalesce(note, '') from actions where id = ?))
     order by id desc limit 1`,
    last.flow,
    last.id,
    last.who,
    last.action,
    last.at - LONGEST_ACTION_MS,
    last.id,
  );
  return other + 1;
}

async function jobsTouched(tx: Tx, flow: string, first: number, last: number) {
  const rows = 'a.flow = ? and a.id between ? and ?';
  const [count = 0] = await tx.column<number>(
    `select count(distinct a.job) from actions a where ${rows}`,
    flow,
    first,
    last,
  );
  const keys = await tx.column<string>(
    `select j.key from actions a join jobs j on j.id = a.job where ${rows} order by a.id desc limit ${MOST_KEYS}`,
    flow,
    first,
    last,
  );
  return { count, keys: [...new Set(keys.reverse())] };
}

/** Newest first. */
export async function listHistory(tx: Tx, { flow, limit, before, grouped }: HistoryQuery) {
  const items: HistoryEntry[] = [];
  let [last] = await listActions(tx, flow, 1, before);
  let first = 0;
  while (last && items.length < limit) {
    first = grouped && last.job !== null ? await startOfBulk(tx, last) : last.id;
    items.push({ ...last, ...(await jobsTouched(tx, flow, first, last.id)) });
    [last] = await listActions(tx, flow, 1, first);
  }
  return { items, next: last ? String(first) : null };
}

/** For each of these jobs, the latest action that took it out of the open dead letters or the queue. */
export function closingActions(tx: Tx, ids: number[]): Promise<Action[]> {
  return readActions(
    tx,
    `id in
       (select max(id) from actions where job = any(?) and action not in ('edit', 'erase') group by job)`,
    ids,
  );
}
