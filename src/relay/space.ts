import type { Counts } from '../store/ops/tallies.ts';

export const DEFAULT_LIMITS = { maxSize: '1GB', keepFree: '256MB' };

/** In bytes. */
export interface Limits {
  maxSize: number;
  keepFree: number;
}

export interface Usage {
  backlogBytes: number;
  letterBytes: number;
  /** What both take up in the store. */
  usedBytes: number;
}

/** A batch's headers, and its rows in the queue and the indexes. */
const ROW_BYTES = 512;
const HALF_PAGE_BYTES = 4096;
/** However short the disk is, this much may pass through, so that a relay whose back end is up keeps working. */
const ALWAYS_ALLOWED_BYTES = 4 * 1024 * 1024;

/** What batches take up in the store. The larger a row, the more of a page it can leave unusable. */
export function footprint(bytes: number, batches: number): number {
  if (batches <= 0) return 0;
  const row = bytes / batches + ROW_BYTES;
  return Math.ceil(batches * (row + Math.min(HALF_PAGE_BYTES, row ** 2 / HALF_PAGE_BYTES)));
}

/** From a relay's lifetime counts. */
export function usageOf(counts: Counts = {}): Usage {
  const { accepted = 0, done = 0, dead = 0, superseded = 0 } = counts;
  const { bytesIn = 0, bytesOut = 0, bytesShelved: letterBytes = 0 } = counts;
  const backlogBytes = bytesIn - bytesOut;
  const usedBytes = footprint(backlogBytes, accepted - done - dead - superseded) + letterFootprint(counts);
  return { backlogBytes, letterBytes, usedBytes };
}

/** The room of its dead letters, which it can give to new data. */
export function letterFootprint({ bytesShelved = 0, shelved = 0 }: Counts = {}): number {
  return footprint(bytesShelved, shelved);
}

/** The most that a relay may hold now. */
export function capacityOf({ maxSize, keepFree }: Limits, usedBytes: number, free: number): number {
  return Math.min(maxSize, Math.max(ALWAYS_ALLOWED_BYTES, usedBytes + Math.max(0, free - keepFree)));
}
