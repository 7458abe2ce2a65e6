// The newest state of every key of a `latest` flow.
import type { Admission, Entry } from '../../core/job.ts';
import { isStoredWithdrawal } from '../../core/withdrawal.ts';
import { HOLDER, KEPT } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { add } from './add.ts';
import { laneFor } from './arrival.ts';
import type { PrunePosition } from './prune.ts';
import { readExtra } from './rows.ts';

export interface State {
  id: number;
  key: string;
  isGone: boolean;
  /** When the read that listed it began, or else when it was received. */
  arrivedAt: number;
  isListed: boolean;
}

const PAGE = 5000;

/** A page of those whose payload is kept, or of those whose payload is pruned. */
export async function states(tx: Tx, flow: string, kept: 'whole' | 'pruned', after: PrunePosition) {
  const rows = await tx.tuples<[...PrunePosition, key: string, extra: string | null, headers: string | null]>(
    `select received_at, id, key, extra, headers from jobs
     where flow = ? and kept = ${KEPT[kept]} and (received_at, id) > (?, ?) and variant + 0 = ${HOLDER}
     order by received_at, id limit ${PAGE}`,
    flow,
    ...after,
  );
  const items = rows.flatMap(([receivedAt, id, key, extra, headers]): State[] => {
    const { arrivedAt, remembered } = readExtra(extra);
    const isGone = isStoredWithdrawal(headers);
    return remembered
      ? []
      : [{ id, key, isGone, arrivedAt: arrivedAt ?? receivedAt, isListed: arrivedAt !== undefined }];
  });
  const last = rows.at(PAGE - 1);
  return { items, next: last ? ([last[0], last[1]] as PrunePosition) : null };
}

/** Adds states that go out whatever was last delivered under their keys. */
export async function resend(tx: Tx, entries: Entry[]): Promise<Admission[]> {
  const admissions = await add(
    tx,
    entries.map((entry) => ({ ...entry, isLoad: true, isResent: true })),
  );
  const lanes = entries.flatMap((entry) => (entry.aside ? [] : (laneFor(entry, tx.policy(entry.flow)) ?? [])));
  await tx.run('delete from delivered where lane = any(?)', lanes);
  return admissions;
}
