import type { Progress } from '../../core/job.ts';
import { decide, termsOf } from '../../core/ledger.ts';
import { say } from '../../core/sentences/index.ts';
import { hold, RESTORE_HOLD } from '../ops/holds.ts';
import { putRecords } from '../ops/records.ts';
import { QUEUE_COLUMNS, dueAt, placeInQueue, readProgress, writeJson } from '../ops/rows.ts';
import { retire, workers } from '../ops/workers.ts';
import { BEHIND, CLAIMED, QUEUE, type QueueRow, SHELF, STAGE, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';

const PAGE = 5000;

/**
 * Since the backup a job may have been sent, even under a later Idempotency-Key than the one it has here. So the
 * header is relied on only for a queued job that cannot be looked up, and only for its lifetime from `aliveAt`.
 */
function inDoubt(tx: Tx, row: QueueRow | ShelfRow, aliveAt: number): Progress {
  const progress = readProgress(row.progress);
  const destination = tx.setting.policies.get(row.flow)?.destination;
  const { idempotency = 'key', canFind = true } = destination ?? {};
  return {
    ...progress,
    doubt: idempotency === 'key' && (canFind || 'status' in row) ? 'filed' : (progress.doubt ?? 'sent'),
    terms: (progress.doubt && progress.terms) || (destination && termsOf(destination)),
    firstSentAt: progress.firstSentAt ?? aliveAt,
    // The old server may have been sending until a moment ago.
    lastSentAt: tx.now,
    hasUnknownSteps: true,
    record: undefined,
  };
}

function requeued(tx: Tx, row: QueueRow, aliveAt: number): QueueRow {
  const policy = tx.setting.policies.get(row.flow);
  const progress = inDoubt(tx, row, aliveAt);
  const own = row.stage % BEHIND;
  if (!policy || own === STAGE.awaiting || decide({ progress }, policy, tx.now).to !== 'look') {
    return { ...row, progress: writeJson(progress) };
  }
  // Its write must land before it is looked for.
  progress.quietUntil = tx.now + policy.destination.timeoutMs;
  const place = placeInQueue({ ...row, lane: null }, Math.max(dueAt(row), progress.quietUntil), tx.now);
  return { ...row, stage: row.stage - own + place.stage, rank: place.rank, progress: writeJson(progress) };
}

async function* pagesOf<Row extends { id: number }>(tx: Tx, sql: string) {
  const page = (after: number) => tx.all<Row>(`${sql} and id > ? order by id limit ${PAGE}`, after);
  for (let rows = await page(0); rows.length > 0; rows = await page((rows.at(-1) as Row).id)) yield rows;
}

/** A backup can be of a database that was itself restored, and so be much newer than what it holds. */
async function lastSignOfLife(tx: Tx): Promise<number> {
  const newest = await tx.column<number>('select received_at from jobs order by id desc limit 1');
  return Math.max(0, ...newest, ...(await workers(tx)).map(({ seenAt }) => seenAt));
}

export interface Doubted {
  /** Queued jobs and open dead letters. */
  inDoubt: number;
  held: string[];
}

/** Forgets what was only true at `takenAt`, puts all unfinished work in doubt, and holds every flow. */
export async function putInDoubt(tx: Tx, takenAt: number, who: string): Promise<Doubted> {
  const aliveAt = Math.min(takenAt, await lastSignOfLife(tx));
  await tx.run(`update queue set stage = stage - ${CLAIMED}, worker = null, turn = null where stage >= ${CLAIMED}`);
  for (const { id, seenAt } of await workers(tx)) await retire(tx, id, seenAt);
  for (const table of ['gates', 'leases', 'delivered']) await tx.run(`delete from ${table}`);
  // Else the ticks since the backup would count as missed, and run again.
  await tx.run(`delete from records where kind = 'note' and id like 'cron/%'`);
  await putRecords(tx, 'restore', [{ id: 'last', data: { takenAt, at: tx.now } }]);

  // Repeating a relay's batch is harmless.
  const isFlow = `flow not like 'relay.%'`;
  const flows = new Set([...tx.setting.policies.values()].flatMap(({ name, mode }) => (mode === 'stream' ? [] : name)));
  let count = 0;
  for await (const rows of pagesOf<QueueRow>(tx, `select ${QUEUE_COLUMNS} from queue where ${isFlow}`)) {
    for (const { flow } of rows) flows.add(flow);
    const queued = rows.map((row) => requeued(tx, row, aliveAt));
    await tx.insert(QUEUE, queued, 'replace');
    count += queued.length;
  }
  for await (const rows of pagesOf<ShelfRow>(tx, `select * from shelf where status = 'pending' and ${isFlow}`)) {
    const letters = rows.map((row) => ({
      ...row,
      progress: writeJson(inDoubt(tx, row, aliveAt)),
    }));
    await tx.insert(SHELF, letters, 'replace');
    count += letters.length;
  }
  const reason = say('note.restoredTo', { time: new Date(takenAt).toISOString() });
  for (const flow of flows) await hold(tx, { flow, name: RESTORE_HOLD, who, reason });
  return { inDoubt: count, held: [...flows] };
}
