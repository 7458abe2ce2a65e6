import type { Entry } from '../../core/job.ts';
import { hashOfStored } from '../../core/content-hash.ts';
import { say } from '../../core/sentences/index.ts';
import { compareVersions } from '../../core/version.ts';
import {
  BEHIND,
  CLAIMED,
  HOLDER,
  type JobRow,
  KEPT,
  QUEUE,
  type QueueRow,
  SHELF,
  STAGE,
  type ShelfRow,
} from '../tables.ts';
import type { Tx } from '../tx.ts';
import { laneFor } from './arrival.ts';
import { type LedgerEntry, ledgerById, ledgerByKey } from './ledger.ts';
import { lockJobs } from './letters.ts';
import { countWithinBytes } from './pages.ts';
import { QUEUE_COLUMNS, bodyOf, readExtra, readProgress, shelfReason, supersededBy, writeJson } from './rows.ts';
import type { Payload } from './search.ts';

// A flow's jobs take their new keys in two passes, since one job's new key may be another's old one.
// `rekey` frees every old key, and then `seatMoved` gives each new key its holder.

const PAGE = 500;

export interface Keyed extends Payload {
  id: number;
  key: string;
  receivedAt: number;
  isUnfinished: boolean;
}

/** A page of the jobs whose key came from the flow's `key`, newest first. `next` is null at the end. */
export async function keyedJobs(tx: Tx, flow: string, before: [receivedAt: number, id: number] | undefined) {
  const sizes = await tx.tuples<[number, number, number | null]>(
    `select received_at, id, coalesce(octet_length(body), octet_length(bytes)) from jobs
     where flow = ? and kept = ${KEPT.whole} and (received_at, id) < (?, ?) order by received_at desc, id desc limit ${PAGE}`,
    flow,
    ...(before ?? [Number.MAX_SAFE_INTEGER, 0]),
  );
  const page = sizes.slice(0, countWithinBytes(sizes.map(([, , size]) => size)));
  const rows = await tx.all<JobRow & { editedBody: string | null; isUnfinished: number }>(
    `select j.*, (select body from edits where job = j.id) as edited_body,
       case when exists (select 1 from queue where id = j.id)
         or exists (select 1 from shelf where id = j.id and status = 'pending') then 1 else 0 end as is_unfinished
     from jobs j where id = any(?)`,
    page.map(([, id]) => id),
  );
  const jobs = rows
    .filter(({ variant, extra }) => (variant === HOLDER || readExtra(extra).isMoving) && !readExtra(extra).hasOwnKey)
    .map((row): Keyed => {
      const { id, key, receivedAt, headers, editedBody } = row;
      return { id, key, receivedAt, headers, editedBody, body: bodyOf(row), isUnfinished: row.isUnfinished === 1 };
    });
  const last = page.at(-1);
  return { jobs, next: last ? ([last[0], last[1]] as [number, number]) : null };
}

export type Rekeying = Pick<Entry, 'key' | 'group' | 'version'> & { id: number };

/** Gives jobs the key, lane and version that the flow's rules now give them. */
export async function rekey(tx: Tx, flow: string, changes: Rekeying[]): Promise<void> {
  const policy = tx.policy(flow);
  const ids = changes.map(({ id }) => id);
  const { lanes } = await lockJobs(tx, ids);
  await lanes.include(changes.map((change) => laneFor(change, policy)));
  const byId = async <Row extends { id: number }>(sql: string) =>
    new Map((await tx.all<Row>(sql, ids)).map((row) => [row.id, row]));
  const jobs = await byId<JobRow>('select id, key, variant, extra from jobs where id = any(?) order by id for update');
  const queue = await byId<QueueRow>(`select ${QUEUE_COLUMNS} from queue where id = any(?) for update`);
  const shelf = await byId<ShelfRow>(
    `select id, progress from shelf where id = any(?) and status = 'pending' for update`,
  );
  const moves = [];

  for (const change of changes) {
    const { id, key, version } = change;
    const job = jobs.get(id);
    if (!job) continue;
    const extra = readExtra(job.extra);
    const queued = queue.get(id);
    const lane = queued && queued.stage >= CLAIMED ? queued.lane : laneFor(change, policy);
    if (lane !== (extra.lane ?? null)) {
      lanes.leave(extra.lane, id);
      if (queued)
        await tx.insert(QUEUE, [{ ...queued, lane, stage: (queued.stage % BEHIND) + (lane ? BEHIND : 0) }], 'replace');
    }
    const isMoving = key !== job.key || extra.isMoving;
    const formerKey = key === job.key ? extra.formerKey : (extra.formerKey ?? job.key);
    const changed = {
      ...extra,
      lane: lane ?? undefined,
      version,
      isMoving,
      formerKey: formerKey === key ? undefined : formerKey,
    };
    await tx.send('update jobs set extra = ? where id = ?', writeJson(changed), id);
    if (key === job.key) continue;
    moves.push({ id, flow, key, variant: id });
    const row = queued ?? shelf.get(id);
    const progress = readProgress(row?.progress);
    // What may have gone out did so under the old key, and its Idempotency-Key must stay the same.
    if (
      row &&
      (progress.doubt === 'sent' ||
        progress.awaiting ||
        (queued && queued.stage >= CLAIMED) ||
        (progress.tries && progress.doubt))
    ) {
      const pinned = writeJson({ ...progress, sentAs: progress.sentAs ?? job.key });
      await tx.send(`update ${queued ? 'queue' : 'shelf'} set progress = ? where id = ?`, pinned, id);
    } else if (row) {
      await tx.send(
        'update jobs set extra = ? where id = ?',
        writeJson({ ...changed, formerKey: extra.formerKey }),
        id,
      );
    }
  }
  if (moves.length > 0) await tx.dialect.keys.move(moves);
  await lanes.advance();
}

/** Of two jobs for one key, the one that is further along stands for it. */
function standingOf({ state, doubt, attempts, isFiled, remembered, letter, hasSteps }: LedgerEntry): number {
  // It may have been discarded for being the other's double.
  if (letter === 'discarded') return 0;
  if (state === 'done') return remembered ? 5 : 7;
  if (hasSteps) return 6;
  if (state === 'running' || state === 'awaiting' || doubt === 'sent' || (doubt && attempts > 0)) return 4;
  return state === 'waiting' ? 3 : isFiled ? 1 : 2;
}

/** Above 0 if `version` is newer than the job's, and 0 if either has none. */
async function byVersion(tx: Tx, version: string | undefined, job: number): Promise<number> {
  const [extra = null] = await tx.column<string | null>('select extra from jobs where id = ?', job);
  const other = readExtra(extra).version;
  return version === undefined || other === undefined ? 0 : compareVersions(version, other);
}

/** An unfinished job that has lost its key is a duplicate, or is kept as a conflict if its content differs. */
async function standDown(tx: Tx, loser: LedgerEntry, winner: LedgerEntry): Promise<void> {
  const { id, flow } = loser;
  const { lanes, jobs } = await lockJobs(tx, [id]);
  const wasQueued =
    (await tx.run(`delete from queue where id = ? and stage < ${CLAIMED} and stage <> ${STAGE.awaiting}`, id)) > 0;
  if (wasQueued || loser.letter === 'pending') {
    if (!wasQueued) tx.count(flow, 'dead', -1);
    lanes.leave(jobs.get(id)?.lane, id);
    const rows = await tx.all<JobRow>('select headers, body, bytes from jobs where id = any(?)', [id, winner.id]);
    const isSame = new Set(rows.map((row) => hashOfStored(bodyOf(row) ?? '', row.headers))).size === 1;
    if (isSame || loser.isFiled || winner.remembered || tx.policy(flow).mode === 'latest') {
      await tx.insert(SHELF, [supersededBy(tx, loser, winner.id)], 'replace');
    } else {
      tx.count(flow, 'duplicates');
      const reason = shelfReason(say('reason.conflict', { job: winner.id }));
      await tx.insert(SHELF, [{ id, flow, status: 'conflict', at: tx.now, ...reason }], 'replace');
    }
  }
  await lanes.advance();
}

/** Seats a page of the jobs past id `after` that `rekey` has moved. Returns where to go on from, or null at the end. */
export async function seatMoved(tx: Tx, flow: string, after: number): Promise<number | null> {
  const page = await tx.tuples<[number, string, number, string | null]>(
    `select id, flow, variant, extra from jobs where id > ? order by id limit ${PAGE * 4}`,
    after,
  );
  const moving = page.filter(
    ([id, owner, variant, extra]) => owner === flow && variant === id && readExtra(extra).isMoving,
  );
  const extras = new Map(moving.map(([id, , , extra]) => [id, readExtra(extra)]));
  for (const mover of await ledgerById(tx, [...extras.keys()])) {
    const { id, key } = mover;
    const [holder] = await ledgerByKey(tx, flow, [key]);
    const lead = !holder
      ? 1
      : tx.policy(flow).mode === 'latest'
        ? (await byVersion(tx, extras.get(id)?.version, holder.id)) || id - holder.id
        : standingOf(mover) - standingOf(holder) || holder.id - id;
    if (holder && lead > 0) await tx.run('update jobs set variant = id where id = ?', holder.id);
    if (lead > 0) await tx.dialect.keys.move([{ id, flow, key, variant: HOLDER }]);
    if (holder) await (lead > 0 ? standDown(tx, holder, mover) : standDown(tx, mover, holder));
    await tx.send('update jobs set extra = ? where id = ?', writeJson({ ...extras.get(id), isMoving: undefined }), id);
  }
  return page.at(-1)?.[0] ?? null;
}

/** Whether the flow knows keys whose payloads it does not have. */
export async function hasBareKeys(tx: Tx, flow: string): Promise<boolean> {
  return (await tx.one(`select 1 from jobs where flow = ? and kept = ${KEPT.pruned} limit 1`, flow)) !== undefined;
}
