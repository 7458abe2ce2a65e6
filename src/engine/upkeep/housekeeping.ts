import { MINUTE, SECOND } from '../../core/units.ts';
import type { PrunePosition } from '../../store/ops/prune.ts';
import { keepsStates } from '../ledger/states.ts';
import type { Chore, Engine } from '../model.ts';

export interface Retention {
  payloadsMs: number;
  keysMs: number;
}

/** Each batch is a commit of its own, so intake gets its turn between them. */
export async function prune(
  { store, flows, lookups }: Engine,
  retention: Retention,
  signal?: AbortSignal,
): Promise<void> {
  const now = await store.now();
  // Flows that have left the config are pruned too.
  for (const flow of Object.keys(await store.totals()).filter((scope) => !scope.includes(':'))) {
    const definition = flows.get(flow);
    const keepsHolders = definition !== undefined && keepsStates({ lookups }, definition);
    let position: PrunePosition | null = [0, 0];
    while (position && !signal?.aborted)
      position = await store.prunePayloads(flow, now - retention.payloadsMs, position, keepsHolders);
    while (!signal?.aborted && (await store.pruneKeys(flow, now - retention.keysMs)));
  }
  await store.deleteRecords('uptime', { before: now - retention.keysMs });
}

export function housekeeping(engine: Engine, retention: Retention): Chore[] {
  const { store } = engine;
  const tidy = async () => {
    const [hasMore, expired] = await Promise.all([store.foldTallies(), store.expireHeld(), store.maintain()]);
    return hasMore || expired > 0;
  };
  return [
    // Safe to run side by side, and a lease would make an idle server write to its disk each time.
    { name: 'tidy', everyMs: 2 * SECOND, everywhere: true, run: tidy },
    {
      name: 'prune',
      everyMs: Math.min(10 * MINUTE, retention.payloadsMs),
      run: (signal) => prune(engine, retention, signal),
    },
  ];
}
