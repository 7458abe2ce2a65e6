import type { Finding } from '../core/finding.ts';
import { DAY, SECOND, formatDuration, formatSize } from '../core/units.ts';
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
      evidence: `\`maxSize\` is ${formatSize(maxSize)}, but the disk can take ${formatSize(capacity)} with ${formatSize(keepFree)} kept free for flows.`,
      advice: 'Free some of the disk, move `store` to a larger one, or lower `maxSize`.',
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
      evidence: `Its rate is not known. An outage of ${formatDuration(outage)} fits at up to ${formatSize((capacity / outage) * SECOND)} a second.`,
      advice:
        'Check again once collectors have been sending for a few minutes: as the user that Refloat runs as, and on PostgreSQL with `--connect`.',
    });
  } else if (needed > capacity) {
    advice.push({
      code: 'relay-too-small',
      severity: 'warning',
      flow,
      evidence: `At ${formatSize(growth)} a second, ${formatSize(capacity)} holds ${formatDuration((capacity / growth) * SECOND)} of the stated ${formatDuration(outage)} outage.`,
      advice: `It needs more than ${formatSize(needed)}, in \`maxSize\` and on the disk.`,
    });
  }
  return advice;
}
