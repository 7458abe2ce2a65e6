import type { Outcome } from '../../core/outcome.ts';
import { CLAIMED } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { Lanes } from './lanes.ts';
import { closeLetters } from './letters.ts';
import { readExtra, readProgress } from './rows.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow } from './settle.ts';

/**
 * A destination's own report of how try `number` of a job ended. A success counts however late it comes; a
 * failure counts only while that try is the one awaited. Returns whether it changed anything.
 */
export async function callback(tx: Tx, id: number, number: number, ending: Outcome): Promise<boolean> {
  const job = await tx.one<{ extra: string | null }>('select extra from jobs where id = ?', id);
  if (!job) return false;
  const lanes = await Lanes.lock(tx, [readExtra(job.extra).lane]);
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
  const counts = isSuccess || number === current;
  if (counts && isClaimed) {
    await tx.run('update queue set verdict = ? where id = ?', JSON.stringify(ending), id);
  } else if (counts) {
    await tx.run('delete from queue where id = ?', id);
    const settlement = new Settlement(tx, lanes);
    settlement.add(row, { id, startedAt: tx.now, ms: 0, ending }, {});
    await settlement.write();
    tx.hasNews = true;
  }
  await lanes.advance();
  return counts;
}
