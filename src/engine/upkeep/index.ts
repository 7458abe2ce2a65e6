import { resolve } from 'node:path';
import { RefloatError } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import type { BackedUp } from '../../store/transfer/backup.ts';
import type { Restored } from '../../store/transfer/restore.ts';
import { configureStore } from '../flows.ts';
import type { Engine } from '../model.ts';

export { type EraseQuery, type Erasure, countErasable, erase } from './erase.ts';
export type { BackedUp, Restored };

function addressOf({ store }: Pick<Engine, 'store'>): string {
  if (store.location !== ':memory:') return store.address();
  throw new RefloatError('store_in_memory', say('error.storeInMemory'));
}

/** Writes the whole store to a new file that only its owner can read. Intake and delivery go on meanwhile. */
export async function backup(engine: Pick<Engine, 'store'>, file: string): Promise<BackedUp> {
  const { writeBackup } = await import('../../store/transfer/backup.ts');
  return writeBackup(addressOf(engine), resolve(file), await engine.store.now());
}

/**
 * Fills the engine's empty store from a backup. Every unfinished job is then in doubt, and every flow is held until
 * `recover` or `resume`. With `move`, `file` is a stopped SQLite store, which is taken over as it is and retired.
 */
export async function restore(
  engine: Engine,
  file: string,
  { who, move = false }: { who: string; move?: boolean | undefined },
): Promise<Restored> {
  const policies = [...engine.flows.values()].map(({ policy }) => policy);
  const { restoreInto } = await import('../../store/transfer/restore.ts');
  const now = await engine.store.now();
  const restored = await restoreInto(addressOf(engine), { file: resolve(file), policies, who, isMove: move, now });
  await configureStore(engine);
  return restored;
}
