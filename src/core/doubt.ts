import type { Progress } from './job.ts';
import type { DestinationPolicy } from './policy.ts';

/** What may be done with a job now: send it, look its key up first, or leave it to a person. */
export function wayToSend(progress: Progress, destination: DestinationPolicy, now: number): 'send' | 'look-up' | 'ask' {
  const { doubt, firstSentAt = now } = progress;
  const { idempotency, canFind, keyLifetimeMs, timeoutMs } = destination;
  if (!doubt || idempotency === 'upsert') return 'send';
  // The key must still be remembered when the request lands, not only when it leaves.
  const marginMs = Math.min(timeoutMs, keyLifetimeMs / 10);
  if (idempotency === 'key' && doubt === 'sent' && now + marginMs < firstSentAt + keyLifetimeMs) return 'send';
  return canFind && idempotency !== 'none' ? 'look-up' : 'ask';
}

/** Progress once it is established that nothing was delivered. */
export function withoutDoubt(progress: Progress, generation: number): Progress {
  return { ...progress, doubt: undefined, firstSentAt: undefined, unsureSince: undefined, generation };
}

export function nextGeneration(progress: Progress, now: number): number {
  return Math.max(Math.floor(now), (progress.generation ?? 0) + 1);
}
