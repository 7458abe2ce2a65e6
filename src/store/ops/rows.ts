import type { Body } from '../../core/body.ts';
import type { Cause, JobState, Progress } from '../../core/job.ts';
import { clip } from '../../core/key.ts';
import { groupOf } from '../../core/reason-group.ts';
import { BEHIND, CLAIMED, type JobExtra, type QueueRow, STAGE, type ShelfRow, type ShelfStatus } from '../tables.ts';
import type { Tx } from '../tx.ts';

export const QUEUE_COLUMNS = 'id, flow, stage, rank, priority, since, size, lane, pass, progress';

export function readProgress(json: string | null | undefined): Progress {
  return json ? (JSON.parse(json) as Progress) : {};
}

export function readExtra(json: string | null): JobExtra {
  return json ? (JSON.parse(json) as JobExtra) : {};
}

/** Null where nothing is set, which keeps the usual row small. */
export function writeJson(value: object): string | null {
  const json = JSON.stringify(value);
  return json === '{}' ? null : json;
}

export function bodyOf(row: { body: string | null; bytes: Uint8Array | null }): Body | null {
  return row.body ?? row.bytes;
}

/** The stage and rank of a job that joins the queue, to run at `at`. One in a lane starts behind. */
export function placeInQueue(job: Pick<QueueRow, 'lane' | 'priority' | 'pass'>, at: number, now: number) {
  const stage = job.pass ? STAGE.passed : at > now ? STAGE.delayed : STAGE.fresh;
  return { stage: job.lane ? stage + BEHIND : stage, rank: stage === STAGE.fresh ? 0 - job.priority : Math.ceil(at) };
}

/** The earliest time at which a queued job may run. */
export function dueAt(row: Pick<QueueRow, 'stage' | 'rank'>): number {
  return row.stage % BEHIND === STAGE.fresh ? 0 : row.rank;
}

export type StoredState = JobState | 'conflict' | 'duplicate';

export function stateOf(stage: number | null | undefined, status: ShelfStatus | null | undefined): StoredState {
  if (typeof stage === 'number')
    return stage % BEHIND === STAGE.awaiting ? 'awaiting' : stage >= CLAIMED ? 'running' : 'waiting';
  if (status === 'pending' || status === 'discarded') return 'dead';
  return !status || status === 'replayed' || status === 'resolved' ? 'done' : status;
}

export function deadLetter(
  tx: Tx,
  job: { id: number; flow: string },
  cause: Cause,
  reason: string,
  progress: Progress,
): ShelfRow {
  const { id, flow } = job;
  tx.count(flow, 'dead');
  tx.count(flow, 'died');
  const words = clip(reason, 1000);
  return {
    id,
    flow,
    status: 'pending',
    at: tx.now,
    cause,
    reason: words,
    reasonGroup: groupOf(cause, words),
    progress: writeJson(progress),
  };
}

/** A stream's batch has left its backlog for the shelf, or with `-1` has left the shelf. */
export function countShelved(tx: Tx, flow: string, size: number, sign: 1 | -1 = 1): void {
  tx.count(flow, 'shelved', sign);
  tx.count(flow, 'bytesShelved', sign * size);
}

export function supersededBy(tx: Tx, { id, flow }: { id: number; flow: string }, newer: number): ShelfRow {
  tx.count(flow, 'superseded');
  return { id, flow, status: 'superseded', at: tx.now, reason: `Superseded by job ${newer}.` };
}

export function groupBy<T>(items: Iterable<T>, nameOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = nameOf(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}
