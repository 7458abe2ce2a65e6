import type { Gate } from '../../core/gate.ts';
import type { Progress } from '../../core/job.ts';
import type { Outcome } from '../../core/outcome.ts';
import { CLAIMED } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { lockGates, saveGate } from './gates.ts';
import { Lanes } from './lanes.ts';
import { closeLetters } from './letters.ts';
import { noteWorker } from './pull.ts';
import { readExtra, readProgress, writeJson } from './rows.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow } from './settle.ts';

/** How a try ended, or that it is still going. */
export type Report = Outcome | { kind: 'working' };

/** Gives the try a whole `deadline` from now. False once that is too late. */
async function renewDeadline(tx: Tx, row: TakenRow, progress: Progress): Promise<boolean> {
  const { awaiting } = progress;
  // Its deadline has yet to start.
  if (!awaiting) return true;
  if (row.stage >= CLAIMED && awaiting.deadline <= tx.now) return false;
  const { deadlineMs, pollEveryMs } = tx.policy(row.flow).destination;
  const deadline = tx.now + deadlineMs;
  const renewedByMs = (awaiting.renewedByMs ?? 0) + deadline - awaiting.deadline;
  await tx.run(
    'update queue set progress = ?, rank = ? where id = ?',
    writeJson({ ...progress, awaiting: { ...awaiting, deadline, renewedByMs } }),
    pollEveryMs === null ? deadline : row.rank,
    row.id,
  );
  return true;
}

/**
 * A destination's own report on try `number` of a job. A success counts however late it comes; a
 * failure counts only while that try is the one awaited. Returns whether it changed anything.
 */
export async function callback(tx: Tx, id: number, number: number, report: Report): Promise<boolean> {
  const job = await tx.one<{ flow: string; extra: string | null }>('select flow, extra from jobs where id = ?', id);
  if (!job) return false;
  const { lane } = readExtra(job.extra);
  const destination = tx.setting.policies.get(job.flow)?.destination;
  if (!destination?.isPulled) return applyReport(tx, { id, lane, number }, report, {});

  const gate = (await lockGates(tx, [destination.name]))(destination.name);
  noteWorker(gate, tx.now);
  const isApplied = await applyReport(tx, { id, lane, number }, report, gate);
  await saveGate(tx, destination.name, gate);
  return isApplied;
}

async function applyReport(
  tx: Tx,
  { id, lane, number }: { id: number; lane: string | undefined; number: number },
  ending: Report,
  gate: Gate,
): Promise<boolean> {
  const lanes = await Lanes.lock(tx, [lane]);
  const lock = () => tx.one<TakenRow>(`select ${TAKEN_COLUMNS} from queue where id = ? for update`, id);
  // A row that is being settled is deleted and written again, and only a second look sees the new one.
  const row = (await lock()) ?? (await lock());
  const isSuccess = ending.kind === 'done';
  if (!row) {
    await lanes.advance();
    const signature = { who: 'callback', note: 'The destination reported it done.' };
    return isSuccess && (await closeLetters(tx, { ids: [id], as: 'resolved', ...signature })).length > 0;
  }

  const progress = readProgress(row.progress);
  const isClaimed = row.stage >= CLAIMED;
  const current = progress.awaiting ? progress.tries : isClaimed ? (progress.tries ?? 0) + 1 : undefined;
  let counts = isSuccess || number === current;
  if (ending.kind === 'working') {
    counts &&= await renewDeadline(tx, row, progress);
  } else if (counts && isClaimed) {
    await tx.run('update queue set verdict = ? where id = ?', JSON.stringify(ending), id);
  } else if (counts) {
    await tx.run('delete from queue where id = ?', id);
    const settlement = new Settlement(tx, lanes);
    settlement.add(row, { id, startedAt: tx.now, ms: 0, ending }, gate);
    await settlement.write();
    tx.hasNews = true;
  }
  await lanes.advance();
  return counts;
}
