// What a source with no flow receives. These rows stand under a name that no flow can have, and are never pruned.
import type { Entry } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import { KEPT, SHELF } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { dropJobs } from './prune.ts';
import { shelfReason } from './rows.ts';

export const INBOX_PREFIX = 'inbox:';

export interface KeptFilter {
  source: string;
  /** When they were received. */
  from?: number | undefined;
  /** The newest that the person has seen. */
  upTo?: number | undefined;
}

const MATCHING = `from jobs where flow = ? and kept = ${KEPT.whole} and received_at >= ? and id <= ?`;
const parametersOf = ({ source, from = 0, upTo = Number.MAX_SAFE_INTEGER }: KeptFilter) =>
  [INBOX_PREFIX + source, Math.ceil(from), upTo] as const;

/** A repeat is kept too: only a flow's key can tell it from a state that has come back. */
export async function keepEvent(tx: Tx, source: string, event: Pick<Entry, 'body' | 'headers'>): Promise<void> {
  const [id = 0] = await tx.dialect.keys.nextIds(1);
  const flow = INBOX_PREFIX + source;
  const { body, headers = null } = event;
  const payload = typeof body === 'string' ? { body, bytes: null } : { body: null, bytes: body };
  await tx.dialect.keys.insertJobs([
    {
      id,
      flow,
      key: `kept-${id}`,
      variant: -id,
      kept: KEPT.whole,
      receivedAt: tx.now,
      extra: null,
      headers,
      ...payload,
    },
  ]);
  await tx.insert(SHELF, [{ id, flow, status: 'filtered', at: tx.now, ...shelfReason(say('inbox.kept', { source })) }]);
  tx.count(flow, 'accepted');
}

export interface KeptCount {
  count: number;
  newest: number | null;
  oldestAt: number | null;
}

export async function countKept(tx: Tx, filter: KeptFilter): Promise<KeptCount> {
  const sql = `select count(*) as count, max(id) as newest, min(received_at) as oldest_at ${MATCHING}`;
  return (await tx.one<KeptCount>(sql, ...parametersOf(filter))) as KeptCount;
}

/** Oldest first, from past `after`. */
export function keptEvents(tx: Tx, filter: KeptFilter, after = { receivedAt: 0, id: 0 }) {
  return tx.all<{ id: number; receivedAt: number }>(
    `select id, received_at ${MATCHING} and (received_at, id) > (?, ?) order by received_at, id limit 500`,
    ...parametersOf(filter),
    after.receivedAt,
    after.id,
  );
}

/** The start of each payload that is text. */
export function excerpts(tx: Tx, ids: number[], length: number): Promise<[id: number, start: string | null][]> {
  return tx.tuples(`select id, substr(body, 1, ${Math.trunc(length)}) from jobs where id = any(?)`, ids);
}

export async function dropKept(tx: Tx, source: string, ids: number[]): Promise<number> {
  const sql = `select id from jobs where id = any(?) and flow || '' = ?`;
  const kept = await tx.column<number>(sql, ids, INBOX_PREFIX + source);
  await dropJobs(tx, kept);
  return kept.length;
}
