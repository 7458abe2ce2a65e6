import type { Finding } from '../core/finding.ts';
import { say } from '../core/sentences/index.ts';
import { DAY, SECOND } from '../core/units.ts';
import type { Store } from '../store/index.ts';
import { SPANS } from '../store/ops/tallies.ts';
import type { Relay } from './options.ts';
import { type RelayStatus, growthOf } from './status.ts';

/** For a relay that is idle or stopped: its busiest five minutes of the last week. */
async function formerGrowth(store: Store, flow: string): Promise<number> {
  const from = (await store.now()) - 7 * DAY;
  const buckets = await store.series({ span: 'coarse', from, names: ['accepted', 'bytesIn'] });
  const own = buckets.filter(({ scope }) => scope === flow);
  return Math.max(0, ...own.map(({ counts }) => growthOf(counts, SPANS.coarse / SECOND)));
}

/** Whether the disk can hold `maxSize`, and `maxSize` the stated outage. */
export async function sizingAdvice(store: Store, relay: Relay, status: RelayStatus): Promise<Finding[]> {
  const { flow, maxSize, keepFree, outage } = relay;
  const capacity = Math.min(maxSize, status.usedBytes + (status.roomBytes ?? 0));
  const advice: Finding[] = [];
  if (capacity < maxSize) {
    advice.push({
      code: 'relay-disk-too-small',
      severity: 'warning',
      flow,
      evidence: say('relay.diskTooSmall', { maxSize, capacity, keepFree }),
      advice: say('relay.diskTooSmall.advice'),
    });
  }
  if (outage === undefined) return advice;

  const growth = status.bytesPerSecond || (await formerGrowth(store, flow));
  const needed = (growth * outage) / SECOND;
  if (growth === 0) {
    advice.push({
      code: 'relay-rate-unknown',
      severity: 'notice',
      flow,
      evidence: say('relay.rateUnknown', { outageMs: outage, bytesPerSecond: (capacity / outage) * SECOND }),
      advice: say('relay.rateUnknown.advice'),
    });
  } else if (needed > capacity) {
    advice.push({
      code: 'relay-too-small',
      severity: 'warning',
      flow,
      evidence: say('relay.tooSmall', {
        bytesPerSecond: growth,
        capacity,
        fitsMs: (capacity / growth) * SECOND,
        outageMs: outage,
      }),
      advice: say('relay.tooSmall.advice', { bytes: needed }),
    });
  }
  return advice;
}
