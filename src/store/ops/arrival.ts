import { isFiling } from '../../core/admission.ts';
import { bodySize } from '../../core/body.ts';
import { hashOfStored } from '../../core/content-hash.ts';
import type { Admission, Entry, Progress } from '../../core/job.ts';
import { digestOf } from '../../core/key.ts';
import { forgottenProgress } from '../../core/ledger.ts';
import type { FlowPolicy } from '../../core/policy.ts';
import { type JobRow, KEPT, type QueueRow, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { laneOf } from './lanes.ts';
import { deadLetter, placeInQueue, shelfReason, writeJson } from './rows.ts';

/** An entry with the id that it will have if it is stored. */
export interface Arrival extends Admission {
  entry: Entry;
  policy: FlowPolicy;
  lane: string | null;
  variant: number;
  /** The job of another flow that holds a newer version of its key. */
  overtakenBy?: number | undefined;
}

export function laneFor(entry: Pick<Entry, 'key' | 'group'>, policy: FlowPolicy): string | null {
  const name = policy.mode === 'latest' ? entry.key : entry.group;
  return name ? laneOf(policy, name) : null;
}

/** A variant made from the content, so that the key index itself keeps the same content from being set aside twice. */
export function asideVariant(kind: string, entry: Entry): number {
  const headers = kind === 'conflict' ? '' : entry.headers;
  const content =
    kind === 'conflict' ? hashOfStored(entry.body, entry.headers) : (entry.sharedAs ?? digestOf(entry.body));
  return -1 - parseInt(digestOf(`${kind}\n${headers}\n${content}`).slice(0, 13), 16);
}

function jobRow({ id, entry, lane, variant }: Arrival, now: number): JobRow {
  const { flow, key, body, priority, version, arrivedAt, hasOwnKey, isWanted } = entry;
  const isPlain = (lane ?? priority ?? version ?? arrivedAt ?? hasOwnKey ?? isWanted) === undefined;
  const extra = isPlain
    ? null
    : writeJson({ lane: lane ?? undefined, priority, version, arrivedAt, hasOwnKey, isWanted });
  const isText = typeof body === 'string';
  const headers = entry.headers ?? null;
  return {
    id,
    flow,
    key,
    variant,
    kept: KEPT.whole,
    receivedAt: now,
    extra,
    headers,
    body: isText && !entry.sharedAs ? body : null,
    bytes: isText || entry.sharedAs ? null : body,
  };
}

/** Stores those whose variant is free, and returns the others. */
export async function insertJobs(tx: Tx, arrivals: Arrival[]): Promise<Set<Arrival>> {
  const rows = arrivals.map((arrival) => jobRow(arrival, tx.now));
  if (rows.length === 0 || (await tx.dialect.keys.insertJobs(rows)) === rows.length) return new Set();
  const stored = new Set(
    await tx.column<number>(
      'select id from jobs where id = any(?)',
      arrivals.map(({ id }) => id),
    ),
  );
  return new Set(arrivals.filter(({ id }) => !stored.has(id)));
}

/** A key that keeps changing still runs after this many debounce periods. */
const MOST_DEBOUNCES = 10;
/** More than the priorities that users can give are apart. */
const BEHIND_LIVE_CHANGES = 2_000_001;

export function queueRow(
  { id, entry, lane, policy }: Arrival,
  now: number,
  progress?: Progress,
  since = now,
): QueueRow {
  const debounced = Math.min(now + policy.debounceMs, since + policy.debounceMs * MOST_DEBOUNCES);
  const at = Math.max(entry.runAt ?? now + (entry.delayMs ?? 0), debounced, progress?.quietUntil ?? 0);
  const priority = (entry.priority ?? 0) - (entry.isLoad ? BEHIND_LIVE_CHANGES : 0);
  const { stage, rank } = placeInQueue({ lane, priority, pass: 0, since }, at, now);
  const size = bodySize(entry.body);
  return {
    id,
    flow: entry.flow,
    stage,
    rank,
    priority,
    since,
    size,
    lane,
    pass: 0,
    progress: progress ? writeJson(progress) : null,
  };
}

/** A filed key may have had its effect at a time that the store knows nothing of. */
export function filedProgress({ entry, policy }: Arrival, earlier: Progress, now: number): Progress {
  const isRepair = entry.aside?.cause === 'mismatched' && policy.destination.canUpdate;
  return { ...forgottenProgress(policy, now), ...earlier, doubt: 'filed', isRepair: isRepair || undefined };
}

/** The shelf row of an entry that is stored without being queued. */
export function asideRow(
  tx: Tx,
  arrival: Arrival,
  { cause, reason }: NonNullable<Entry['aside']>,
  earlier: Progress = {},
): ShelfRow {
  const { id, entry } = arrival;
  const { flow } = entry;
  if (cause !== 'filtered')
    return deadLetter(tx, { id, flow }, cause, reason, isFiling(entry) ? filedProgress(arrival, earlier, tx.now) : {});
  tx.count(flow, 'filtered');
  return { id, flow, status: 'filtered', at: tx.now, ...shelfReason(reason) };
}

/** Listing the same record again is no new event, so only what was sent to Refloat counts as a duplicate. */
export function countDuplicate(tx: Tx, entry: Entry): void {
  if (entry.origin === 'list') return;
  tx.count(entry.flow, 'accepted');
  tx.count(entry.flow, 'duplicates');
}
