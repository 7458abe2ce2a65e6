import { parseJson, stringifyJson } from '../../core/json.ts';
import type { Window } from '../../core/ports/reader.ts';
import { DIFFERENCES, type DifferenceRow, HOLDER } from '../tables.ts';
import type { Tx } from '../tx.ts';

// A difference stays here until a read of its key shows it gone, or a person explains it.

/** Not a difference: a key that was on its way, or has been sent since, and that the next run reads again. */
export const UNREAD = 'unread';

export interface OpenDifference {
  key: string;
  kind: string;
  job: number | null;
  /** The window in which it shows. */
  window: Window;
  readAt: number;
  data: unknown;
}

/** Of two windows that show a key, the later start is kept, since that is cheaper to read again. */
const LATEST_READ = `on conflict (flow, key) do update set kind = excluded.kind, job = excluded.job, data = excluded.data,
  read_at = excluded.read_at,
  window_to = case when coalesce(excluded.window_from, 0) > coalesce(differences.window_from, 0)
    then excluded.window_to else differences.window_to end,
  window_from = case when coalesce(excluded.window_from, 0) > coalesce(differences.window_from, 0)
    then excluded.window_from else differences.window_from end
  where differences.read_at <= excluded.read_at`;

/** Records what a read that began at `readAt` found. An older read never undoes a newer one. */
export async function openDifferences(
  tx: Tx,
  { flow, window, startedAt }: { flow: string; window: Window; startedAt: number },
  found: { key: string; kind: string }[],
): Promise<void> {
  const ids = await tx.dialect.keys.find(
    flow,
    found.map(({ key }) => key),
    HOLDER,
  );
  const jobs = new Map(await tx.tuples<[string, number]>('select key, id from jobs where id = any(?)', ids));
  const whole = (time: number | undefined) => (time === undefined ? null : Math.floor(time));
  const rows = found.map((difference): DifferenceRow => ({
    flow,
    key: difference.key,
    kind: difference.kind,
    job: jobs.get(difference.key) ?? null,
    windowFrom: whole(window.from),
    windowTo: whole(window.to ?? startedAt),
    readAt: startedAt,
    data: stringifyJson(difference),
  }));
  await tx.insert(DIFFERENCES, rows, LATEST_READ);
}

export async function closeDifferences(tx: Tx, flow: string, keys: string[], readAt = tx.now): Promise<void> {
  await tx.run('delete from differences where flow = ? and key = any(?) and read_at <= ?', flow, keys, readAt);
}

/** These keys have been seen to arrive as they were sent. Only the source can tell whether that is all. */
export async function markUnread(tx: Tx, flow: string, keys: string[]): Promise<void> {
  const sql = `update differences set kind = '${UNREAD}', data = '{}' where flow = ? and key = any(?) and kind in ('missing', 'mismatched')`;
  await tx.run(sql, flow, keys);
}

/** The differences as they were last found. */
export async function getOpenDifferences(tx: Tx, flow: string, keys: string[]): Promise<unknown[]> {
  const sql = `select data from differences where flow = ? and key = any(?) and kind <> '${UNREAD}'`;
  return (await tx.column<string>(sql, flow, keys)).map((data) => parseJson(data));
}

/** In the order of their keys. */
export async function listOpenDifferences(tx: Tx, flow: string, after = '', limit = 1000): Promise<OpenDifference[]> {
  const rows = await tx.all<DifferenceRow>(
    'select * from differences where flow = ? and key > ? order by key limit ?',
    flow,
    after,
    limit,
  );
  return rows.map(({ key, kind, job, windowFrom, windowTo, readAt, data }) => ({
    key,
    kind,
    job,
    readAt,
    window: { from: windowFrom ?? undefined, to: windowTo ?? undefined },
    data: parseJson(data),
  }));
}

export interface OpenCount {
  kind: string;
  count: number;
  /** Of those, the ones that no dead letter or waiting job stands for. */
  unattended: number;
  /** Where the earliest of their windows starts; 0 for the beginning. */
  since: number;
}

/** A key whose letter a person has given up is no longer counted, unless it is doubled: that they did not accept. */
export function countOpenDifferences(tx: Tx, flow: string): Promise<OpenCount[]> {
  return tx.all<OpenCount>(
    `select d.kind, count(*) as count, min(coalesce(d.window_from, 0)) as since,
       sum(case when s.status = 'pending' or q.id is not null then 0 else 1 end) as unattended
     from differences d left join shelf s on s.id = d.job left join queue q on q.id = d.job
     where d.flow = ? and (d.kind = 'duplicated' or coalesce(s.status, '') <> 'discarded') group by d.kind`,
    flow,
  );
}
