import type { Body } from '../../core/body.ts';
import type { Cause, JobState, Progress } from '../../core/job.ts';
import { clip } from '../../core/key.ts';
import { groupOf } from '../../core/reason-group.ts';
import { inWords, mapWords, say, type Sentence, type Text } from '../../core/sentences/index.ts';
import { BEHIND, CLAIMED, type JobExtra, type QueueRow, STAGE, type ShelfRow, type ShelfStatus } from '../tables.ts';
import type { Tx } from '../tx.ts';

export const QUEUE_COLUMNS = 'id, flow, stage, rank, priority, since, size, lane, pass, progress';

export function readProgress(json: string | null | undefined): Progress {
  return json ? (JSON.parse(json) as Progress) : {};
}

/** Format 1 kept no terms. Those of a letter that was left to a person did not make a repeat harmless. */
export function letterProgress({ progress: json, cause, at }: Pick<ShelfRow, 'progress' | 'cause' | 'at'>): Progress {
  const progress = readProgress(json);
  if (progress.doubt !== 'sent' || progress.lastSentAt !== undefined) return progress;
  const terms =
    cause === 'in-doubt' ? ({ address: undefined, idempotency: 'none', keyLifetimeMs: 0 } as const) : undefined;
  return { terms, ...progress, lastSentAt: at };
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

/**
 * Fresh jobs rank by priority. Those in a lane then rank by how long they have waited, and not by id, so that a newer
 * state can keep its key's place. One step of priority is worth weeks of waiting.
 */
const PRIORITY_STEP = 2 ** 31;
export const FRESH_RANK = `(case when lane is null then 0 else since end) - priority * ${PRIORITY_STEP}`;

type Placed = Pick<QueueRow, 'lane' | 'priority' | 'pass'> & { since?: number };

const freshRank = ({ lane, priority, since = 0 }: Placed) => (lane ? since : 0) - priority * PRIORITY_STEP;

/** The stage and rank of a job that joins the queue, to run at `at`. One in a lane starts behind. */
export function placeInQueue(job: Placed, at: number, now: number) {
  const stage = job.pass ? STAGE.passed : at > now ? STAGE.delayed : STAGE.fresh;
  return { stage: job.lane ? stage + BEHIND : stage, rank: stage === STAGE.fresh ? freshRank(job) : Math.ceil(at) };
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

const LONGEST_REASON = 1000;

/** A reason as the shelf holds it. */
export function shelfReason(given: Text): Pick<ShelfRow, 'reason' | 'sentence'> {
  const text = mapWords(given, (words) => clip(words, LONGEST_REASON));
  return { reason: inWords(text), sentence: typeof text === 'string' ? null : JSON.stringify(text) };
}

export function readReason({ reason, sentence }: { reason: string | null; sentence?: string | null }): Text | null {
  return sentence ? (JSON.parse(sentence) as Sentence) : reason;
}

export function deadLetter(
  tx: Tx,
  { id, flow }: { id: number; flow: string },
  cause: Cause,
  reason: Text,
  progress: Progress,
): ShelfRow {
  tx.count(flow, 'dead');
  tx.count(flow, 'died');
  const said = shelfReason(reason);
  const reasonGroup = groupOf(cause, said.reason);
  return { id, flow, status: 'pending', at: tx.now, cause, ...said, reasonGroup, progress: writeJson(progress) };
}

/** A stream's batch has left its backlog for the shelf, or with `-1` has left the shelf. */
export function countShelved(tx: Tx, flow: string, size: number, sign: 1 | -1 = 1): void {
  tx.count(flow, 'shelved', sign);
  tx.count(flow, 'bytesShelved', sign * size);
}

export function supersededBy(tx: Tx, { id, flow }: { id: number; flow: string }, newer: number): ShelfRow {
  tx.count(flow, 'superseded');
  return { id, flow, status: 'superseded', at: tx.now, ...shelfReason(say('reason.superseded', { job: newer })) };
}
