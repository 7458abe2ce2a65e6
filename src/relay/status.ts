import { isRecord } from '../core/json.ts';
import { MINUTE, SECOND, parseSize } from '../core/units.ts';
import { type FlowStatus, RELAY_PREFIX, recentCounts } from '../engine/status.ts';
import type { Store } from '../store/index.ts';
import type { Snapshot } from '../store/ops/snapshot.ts';
import type { Counts } from '../store/ops/tallies.ts';
import { capacityOf, DEFAULT_LIMITS, footprint, letterFootprint, usageOf, type Limits, type Usage } from './space.ts';

/** "Lately" and "the current rate" mean this long. */
export const LATELY_MS = 10 * MINUTE;

/** Requests that were turned away: with 503, 401, 413, another 4xx, and 503 because the store failed. */
export const REFUSALS = ['full', 'forged', 'tooLarge', 'unsupported', 'unstored'] as const;
export type Refusal = (typeof REFUSALS)[number];

/** The name of the count of those that their sender will not send again. */
export const lostAs = (kind: Refusal) => `lost:${kind}`;

/** Its counts are of batches. */
export interface RelayStatus extends FlowStatus, Usage {
  /** Null where the config does not say. */
  maxBytes: number | null;
  /** What it can still take: what is left of `maxBytes`, or less if the disk is short. */
  roomBytes: number | null;
  /** How fast `usedBytes` grows while nothing can be sent. */
  bytesPerSecond: number;
  /** How long an outage from now on would fit. Null while nothing arrives. */
  outageFitsMs: number | null;
  dropped: number;
  droppedBytes: number;
  refused: Record<Refusal, number>;
}

/** A relay's counts of the last minutes, and the seconds since the first of them. */
export type Lately = (flow: string) => { counts: Counts; seconds: number };

export async function readLately(store: Store, snapshot: Snapshot): Promise<Lately> {
  const names = ['accepted', 'bytesIn', ...REFUSALS, ...REFUSALS.map(lostAs)];
  const recent = await store.series({ span: 'fine', from: snapshot.now - LATELY_MS, names });
  return (flow) => recentCounts({ ...snapshot, recent }, flow);
}

export function growthOf({ bytesIn = 0, accepted = 0 }: Counts, seconds: number): number {
  return footprint(bytesIn, accepted) / seconds;
}

function limitsOf(given: unknown): Limits | undefined {
  if (!isRecord(given)) return undefined;
  const [maxSize, keepFree] = (['maxSize', 'keepFree'] as const).map((name) => {
    const text = given[name] ?? DEFAULT_LIMITS[name];
    return typeof text === 'string' ? parseSize(text) : undefined;
  });
  return maxSize === undefined || keepFree === undefined ? undefined : { maxSize, keepFree };
}

/** What a relay with these options would give up for new data without dropping any that waits. */
export function yieldingBytes(options: unknown, totals: Counts): number {
  return isRecord(options) && options.whenFull === 'keep-all' ? 0 : letterFootprint(totals);
}

/** `options` is the `relays` section unchecked, because `status` must start quickly. */
export async function relayStatusOf(
  store: Store,
  snapshot: Snapshot,
  counts: Record<string, FlowStatus>,
  options: unknown,
  known?: Lately,
): Promise<Record<string, RelayStatus>> {
  if (Object.keys(counts).length === 0) return {};
  const [lately, free] = await Promise.all([known ?? readLately(store, snapshot), store.freeBytes()]);

  function statusOf(name: string, flowStatus: FlowStatus): RelayStatus {
    const totals = snapshot.totals[RELAY_PREFIX + name] ?? {};
    const usage = usageOf(totals);
    const given = isRecord(options) ? options[name] : undefined;
    const limits = limitsOf(given);
    const roomBytes = limits ? Math.max(0, capacityOf(limits, usage.usedBytes, free) - usage.usedBytes) : null;
    const { counts: recent, seconds } = lately(RELAY_PREFIX + name);
    const growth = growthOf(recent, seconds);
    const fitsBytes = roomBytes === null ? null : roomBytes + yieldingBytes(given, totals);
    return {
      ...flowStatus,
      ...usage,
      maxBytes: limits?.maxSize ?? null,
      roomBytes,
      bytesPerSecond: Math.ceil(growth),
      outageFitsMs: fitsBytes === null || growth === 0 ? null : Math.round((fitsBytes / growth) * SECOND),
      dropped: totals.dropped ?? 0,
      droppedBytes: totals.bytesDropped ?? 0,
      refused: Object.fromEntries(REFUSALS.map((kind) => [kind, totals[kind] ?? 0])) as RelayStatus['refused'],
    };
  }
  return Object.fromEntries(Object.entries(counts).map(([name, status]) => [name, statusOf(name, status)]));
}
