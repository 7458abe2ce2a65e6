import { isFiling } from '../../core/admission.ts';
import type { Admission, Entry, Link } from '../../core/job.ts';
import { firstProgress, forgottenProgress } from '../../core/ledger.ts';
import { longestWaitMs } from '../../core/policy.ts';
import { HOLDER, QUEUE, type QueueRow, SHELF, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { type Arrival, asideRow, asideVariant, countDuplicate, insertJobs, laneFor, queueRow } from './arrival.ts';
import { contest } from './contest.ts';
import { isBeingRecovered } from './holds.ts';
import { Lanes } from './lanes.ts';
import { park, releaseFollowers } from './links.ts';
import { storeSharedBodies } from './shared-bodies.ts';
import { dueAt, placeInQueue, readProgress, supersededBy, writeJson } from './rows.ts';
import { markOvertaken } from './shared-keys.ts';

function arrive(tx: Tx, entry: Entry, id: number): Arrival {
  const policy = tx.policy(entry.flow);
  const takesKey = !entry.aside || isFiling(entry);
  const variant = policy.mode === 'stream' ? id : takesKey ? HOLDER : asideVariant(entry.aside?.cause ?? '', entry);
  return { id, status: 'added', entry, policy, variant, lane: takesKey ? laneFor(entry, policy) : null };
}

async function settleAsideRepeats(tx: Tx, repeats: Arrival[]): Promise<void> {
  for (const arrival of repeats) {
    const { flow, key } = arrival.entry;
    const [id] = await tx.dialect.keys.find(flow, [key], arrival.variant);
    Object.assign(arrival, { id: id ?? arrival.id, status: 'duplicate' });
    countDuplicate(tx, arrival.entry);
  }
}

function parked(tx: Tx, row: QueueRow): QueueRow {
  const waitsUntil = tx.now + longestWaitMs(tx.policy(row.flow));
  const progress = writeJson({ ...readProgress(row.progress), waitsUntil });
  return { ...row, ...placeInQueue(row, waitsUntil, tx.now), progress };
}

/** Accepts events. A new key costs two inserts; only a known one is looked at more closely. */
export async function add(tx: Tx, entries: Entry[]): Promise<Admission[]> {
  if (entries.length === 0) return [];
  const ids = await tx.dialect.keys.nextIds(entries.length);
  const arrivals = entries.map((entry, at) => arrive(tx, entry, ids[at] as number));
  const lanes = await Lanes.lock(
    tx,
    arrivals.map(({ lane }) => lane),
  );
  if (lanes.count > 0) await markOvertaken(tx, arrivals);
  const known = await insertJobs(tx, arrivals);
  await storeSharedBodies(tx, arrivals, known);

  const queued: QueueRow[] = [];
  const shelved: ShelfRow[] = [];
  const waits: (Link & { job: number })[] = [];
  for (const arrival of arrivals) {
    if (known.has(arrival)) continue;
    const { flow, aside } = arrival.entry;
    tx.count(flow, 'accepted');
    if (arrival.overtakenBy !== undefined) {
      arrival.status = 'superseded';
      shelved.push(supersededBy(tx, { id: arrival.id, flow }, arrival.overtakenBy));
    } else if (aside) {
      arrival.status = aside.cause === 'filtered' ? 'filtered' : 'dead';
      shelved.push(asideRow(tx, arrival, aside));
    } else {
      // Until a restore has been recovered from, an event may be the repeat of one that the store has forgotten.
      const forgotten = forgottenProgress(arrival.policy, tx.now);
      const isDoubted = forgotten && (await isBeingRecovered(tx, flow));
      const row = queueRow(
        arrival,
        tx.now,
        isDoubted ? forgotten : firstProgress(arrival.entry, arrival.policy, tx.now),
      );
      if (arrival.policy.mode === 'stream') tx.count(flow, 'bytesIn', row.size);
      const { link } = arrival.entry;
      // Its worker would park it too, at the cost of a claim.
      const isParked = link !== undefined && dueAt(row) === 0;
      if (isParked) waits.push({ ...link, job: row.id });
      queued.push(isParked ? parked(tx, row) : row);
    }
  }
  await tx.insert(QUEUE, queued);
  await tx.insert(SHELF, shelved);
  if (known.size > 0) {
    await settleAsideRepeats(
      tx,
      [...known].filter(({ variant }) => variant !== HOLDER),
    );
    await contest(
      tx,
      [...known].filter(({ variant }) => variant === HOLDER),
      lanes,
    );
  }
  await park(tx, waits);
  await releaseFollowers(
    tx,
    shelved.filter(({ status }) => status === 'filtered'),
  );
  await lanes.advance();
  tx.hasNews = true;
  return arrivals.map(({ id, status }) => ({ id, status }));
}
