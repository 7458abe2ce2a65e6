import type { Idempotency } from './ports/destination.ts';
import { DAY, type Rate } from './units.ts';

/** A destination's rules, as plain data that the store can apply. */
export interface DestinationPolicy {
  name: string;
  idempotency: Idempotency;
  /** Stands for where it is, and changes when that does. */
  address: string;
  canFind: boolean;
  /** By `find` or by `list`. */
  canRead: boolean;
  canUpdate: boolean;
  /** A record may be there before any job of ours, so every job looks before it sends. */
  findsFirst?: boolean | undefined;
  /** How long after a write a read may still miss it. */
  readLagMs: number;
  keyLifetimeMs: number;
  timeoutMs: number;
  concurrency: number;
  batchSize: number;
  /** A batch of several jobs stays within this. */
  batchBytes?: number | undefined;
  rate: Rate | null;
  /** How long the breaker may hold a job. 0 turns the breaker off. */
  holdMs: number;
  /** How long an accepted job may stay `awaiting`. */
  deadlineMs: number;
  /** Null where the destination cannot be polled. */
  pollEveryMs: number | null;
  skipsUnchanged: boolean;
  /** Workers come for its jobs, and each job keeps its slot while it is `awaiting`. */
  isPulled?: boolean | undefined;
}

export interface RetryPolicy {
  attempts: number;
  /** The waits in turn; the last one repeats. Null doubles from the default. */
  backoffMs: number[] | null;
}

export interface FlowPolicy {
  name: string;
  /** `stream` is a relay's: no keys, strictly oldest first, no attempt limit, and nothing kept once sent. */
  mode: 'once' | 'latest' | 'stream';
  debounceMs: number;
  retry: RetryPolicy;
  destination: DestinationPolicy;
  /** When the store was last restored, and so lost the keys that came after its backup. */
  restoredAt?: number | undefined;
  /** When the backup that was restored then had been taken. */
  backedUpAt?: number | undefined;
  /** In `latest` mode, all the flows that write to its destination, if there are several. They share each key. */
  sharers?: string[] | undefined;
  /** When a change of its `key` left behind the keys that had no payload. */
  keysLostAt?: number | undefined;
  /** Another flow runs `after` it. */
  isAwaited?: boolean | undefined;
}

/** Whether repeating a job costs nothing, so that jobs may be claimed before a slot is free. */
export function isDoubtFree(destination: DestinationPolicy): boolean {
  return destination.idempotency === 'key' || destination.idempotency === 'upsert';
}

/** How long a job waits for one that it runs `after` to come at all. `hold: 0` is about the breaker alone. */
export function longestWaitMs({ destination }: FlowPolicy): number {
  return destination.holdMs || 3 * DAY;
}
