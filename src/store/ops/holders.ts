import type { Holder } from '../../core/admission.ts';
import { hashOfStored } from '../../core/content-hash.ts';
import { isStoredWithdrawal } from '../../core/withdrawal.ts';
import { HOLDER, type JobRow, KEPT, type QueueRow, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { bodyOf, letterProgress, QUEUE_COLUMNS, readExtra, readProgress, stateOf } from './rows.ts';

export interface StoredHolder extends Holder {
  id: number;
  lane: string | null;
  queued: QueueRow | undefined;
  formerKey?: string | undefined;
  /** It withdraws its key. */
  isGone: boolean;
}

/** The last try of job `j`, as two columns. */
export const LAST_TRY = `
  (select max(number) from attempts where job = j.id) as tries,
  (select max(at + ms) from attempts where job = j.id) as tried_at`;

/** Locks and reads the jobs that stand for these keys. */
export async function lockHolders(tx: Tx, flow: string, keys: string[]): Promise<Map<string, StoredHolder>> {
  // The `+ 0` keeps a planner from reading the whole index of keys.
  const jobs = await tx.all<JobRow & { tries: number | null; triedAt: number | null }>(
    `select id, key, kept, received_at, extra, headers, body, bytes, ${LAST_TRY}
     from jobs j where id = any(?) and variant + 0 = ${HOLDER} order by id for update of j`,
    await tx.dialect.keys.find(flow, keys, HOLDER),
  );
  const ids = jobs.map(({ id }) => id);
  const byId = <Row extends { id: number }>(rows: Row[]) => new Map(rows.map((row) => [row.id, row]));
  // Only in a lane can a queued job be replaced, and locking the others would hold up their workers.
  const lock = tx.policy(flow).mode === 'latest' ? 'for update' : '';
  const queue = byId(await tx.all<QueueRow>(`select ${QUEUE_COLUMNS} from queue where id = any(?) ${lock}`, ids));
  const shelf = byId(
    await tx.all<ShelfRow>('select id, status, at, cause, progress from shelf where id = any(?) for update', ids),
  );

  return new Map(
    jobs.map((job) => {
      const queued = queue.get(job.id);
      const letter = shelf.get(job.id);
      const extra = readExtra(job.extra);
      const body = bodyOf(job);
      const state = stateOf(queued?.stage, letter?.status) as Holder['state'];
      const holder: StoredHolder = {
        id: job.id,
        lane: extra.lane ?? null,
        queued,
        state,
        openCause: letter?.status === 'pending' ? (letter.cause ?? null) : null,
        isCancelled: letter?.status === 'discarded' && letter.cause === 'cancelled' && job.kept !== KEPT.erased,
        isErased: job.kept === KEPT.erased,
        hasPayload: body !== null,
        isRemembered: extra.remembered !== undefined,
        formerKey: extra.formerKey,
        isGone: isStoredWithdrawal(job.headers),
        digest: body === null ? extra.digest : hashOfStored(body, job.headers),
        version: extra.version,
        arrivedAt: extra.arrivedAt ?? job.receivedAt,
        triedAt: job.triedAt ?? 0,
        progress:
          state === 'done'
            ? { tries: job.tries ?? 0, edited: readProgress(letter?.progress).edited }
            : letter && !queued
              ? letterProgress(letter)
              : readProgress(queued?.progress),
      };
      return [job.key, holder];
    }),
  );
}
