import { sleep } from '../../io/clock.ts';
import type { ConfiguredDestination, Engine } from '../model.ts';

/** Waits for a place under the rate limit that the destination's deliveries share on all machines. */
export async function takeTurn({ store, clock }: Engine, { policy }: ConfiguredDestination, signal?: AbortSignal) {
  if (!policy.rate) return;
  const waitMs = await store.reserveRequest(policy);
  if (waitMs > 0) await sleep(clock, waitMs, signal, 'awaited');
}
