// What became of the jobs that a flow received in a period.
import { MINUTE } from '../../core/units.ts';
import { KEPT } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { JOINS } from './summaries.ts';

export const ENDS = [
  'done',
  'resolved',
  'unfinished',
  'pending',
  'discarded',
  'filtered',
  'superseded',
  'conflict',
  'duplicate',
] as const;
export type End = (typeof ENDS)[number];

export interface Period {
  flow: string;
  from: number;
  to: number;
}

/** Jobs whose tries began to fail in the same few minutes, and that have come to the same end. */
export interface FailedJobs {
  end: End;
  jobs: number;
  firstFailedAt: number;
  lastFailedAt: number;
}

const END = `case when q.id is not null then 'unfinished' when s.status is null or s.status = 'replayed' then 'done' else s.status end`;
const IN_PERIOD = `j.flow = ? and j.kept in (${Object.values(KEPT).join(', ')}) and j.received_at between ? and ?`;
const parametersOf = ({ flow, from, to }: Period) => [flow, Math.ceil(from), Math.floor(to)] as const;

/** `pruned` is how many of them have only their key left. A key that only a read told of was never received. */
export function countEnds(tx: Tx, period: Period): Promise<{ end: End; jobs: number; pruned: number }[]> {
  return tx.all(
    `select ${END} as "end", count(*) as jobs, sum(case when j.kept = ${KEPT.whole} then 0 else 1 end) as pruned
     from jobs j ${JOINS} where ${IN_PERIOD} and coalesce(j.extra, '') not like '%"remembered":%' group by 1`,
    ...parametersOf(period),
  );
}

/** Oldest first. A refusal of one job's data is no outage, and is left out. */
export function failedJobs(tx: Tx, period: Period): Promise<FailedJobs[]> {
  return tx.all(
    `select "end", count(*) as jobs, min(first_at) as first_failed_at, max(last_at) as last_failed_at from (
       select ${END} as "end", min(a.at) as first_at, max(a.at) as last_at
       from jobs j join attempts a on a.job = j.id ${JOINS}
       where ${IN_PERIOD} and a.outcome in ('unavailable', 'doubt', 'misconfigured', 'lookup-failed', 'held')
       group by j.id, 1) as failed
     group by first_at / ${5 * MINUTE}, 1 order by 3`,
    ...parametersOf(period),
  );
}
