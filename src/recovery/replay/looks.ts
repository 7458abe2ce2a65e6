import { DAY } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import { readRecord, writeRecord } from '../records.ts';

// Where the destination cannot be read, a person is asked to look for the canary there. Running the replay or the
// recovery again is their word that they did, and holds until that work is over.

interface Look {
  askedAt: number;
  /** The letters for which they had accepted the risk of a duplicate. */
  accepted: number[];
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    look: Look;
  }
}

export async function askForLook(engine: Engine, flow: string, accepted: number[]): Promise<void> {
  await writeRecord(engine, 'look', flow, { askedAt: await engine.store.now(), accepted });
}

export async function lastLook(engine: Engine, flow: string): Promise<Look | undefined> {
  const [look, now] = await Promise.all([readRecord(engine, 'look', flow), engine.store.now()]);
  return look && now - look.askedAt < DAY ? look : undefined;
}

export async function forgetLook(engine: Engine, flow: string): Promise<void> {
  await engine.store.deleteRecords('look', [flow]);
}
