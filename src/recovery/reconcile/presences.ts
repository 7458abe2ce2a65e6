import { hasNeighbours } from '../../engine/ledger/own-records.ts';
import type { Presence } from '../../store/ops/ledger.ts';
import type { FlowContext } from '../flow-context.ts';

/** Tells the ledger which keys a read found. Gives those whose jobs were in doubt. */
export function notePresent({ engine, flow }: FlowContext, found: Presence[], who: string): Promise<string[]> {
  const isUpsert = flow.policy.destination.idempotency === 'upsert';
  // There all the flows write one and the same record, so it shows nothing of this one's work.
  if (found.length === 0 || (isUpsert && hasNeighbours(flow))) return Promise.resolve([]);
  // A record that the source does not list may be a neighbour's, or one that this flow has yet to change.
  return engine.store.notePresent(flow.name, found, { who, takesStrays: !isUpsert && !hasNeighbours(flow) });
}
