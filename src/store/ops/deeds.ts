import type { Tx } from '../tx.ts';
import { recordActions } from './actions.ts';
import { swapRecord } from './records.ts';

/** What a person did, for the history of each of these flows. */
export interface Deed {
  flows: string[];
  who: string;
  action: string;
  note: string | null;
}

/** `swapRecord`, which also goes into the history if it writes. */
export async function swapRecordAs(
  tx: Tx,
  { flows, ...deed }: Deed,
  ...swap: [kind: string, id: string, revision: number, data: unknown]
): Promise<boolean> {
  if (!(await swapRecord(tx, ...swap))) return false;
  await recordActions(
    tx,
    flows.map((flow) => ({ flow, job: null, ...deed })),
  );
  return true;
}
