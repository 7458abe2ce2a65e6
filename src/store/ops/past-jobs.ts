// What became of a flow's latest jobs, to compare with what its config would do today.
import type { Cause } from '../../core/job.ts';
import { type AttemptDetail, type JobExtra, KEPT, type ShelfStatus } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { readExtra } from './rows.ts';

export interface PastTry extends Pick<AttemptDetail, 'sent' | 'sentDigest'> {
  at: number;
  outcome: string;
}

export interface PastJob extends Pick<JobExtra, 'hasOwnKey' | 'isWanted'> {
  id: number;
  key: string;
  status: ShelfStatus | null;
  cause: Cause | null;
  isQueued: boolean;
  /** Its last try that got as far as the transform. */
  lastTry: PastTry | undefined;
}

/** Newest first. A repeat of a key and a state that was replaced are left out: no config would send them. */
export function latestJobIds(tx: Tx, flow: string, limit: number): Promise<number[]> {
  return tx.column(
    `select j.id from jobs j left join shelf s on s.id = j.id
     where j.flow = ? and j.kept = ${KEPT.whole} and coalesce(s.status, '') not in ('conflict', 'duplicate', 'superseded')
     order by j.received_at desc, j.id desc limit ?`,
    flow,
    limit,
  );
}

/** An outage may have been met before the transform. Then only `sent` tells that it was not. */
const PAST_TRANSFORM = new Set(['done', 'accepted', 'doubt', 'invalid', 'misconfigured', 'unreadable']);

export async function pastJobs(tx: Tx, ids: number[]): Promise<PastJob[]> {
  const tries = new Map<number, PastTry>();
  const attempts = await tx.tuples<[job: number, at: number, outcome: string, detail: string | null]>(
    'select job, at, outcome, detail from attempts where job = any(?) order by job, number',
    ids,
  );
  for (const [job, at, outcome, detail] of attempts) {
    const { sent, sentDigest } = JSON.parse(detail ?? '{}') as AttemptDetail;
    if (sent !== undefined || PAST_TRANSFORM.has(outcome)) tries.set(job, { at, outcome, sent, sentDigest });
  }
  const jobs = await tx.tuples<[number, string, string | null, ShelfStatus | null, Cause | null, number | null]>(
    `select j.id, j.key, j.extra, s.status, s.cause, q.id from jobs j
     left join shelf s on s.id = j.id left join queue q on q.id = j.id where j.id = any(?) order by j.id desc`,
    ids,
  );
  return jobs.map(([id, key, extra, status, cause, queued]) => {
    const { hasOwnKey, isWanted } = readExtra(extra);
    return { id, key, status, cause, hasOwnKey, isWanted, isQueued: queued !== null, lastTry: tries.get(id) };
  });
}
