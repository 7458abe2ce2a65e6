import { setTimeout as delay } from 'node:timers/promises';
import { CONCURRENCY, type History, IDEMPOTENCY, TIMEOUT_MS, type Write } from './destination.ts';
import { until } from './faults.ts';
import type { World } from './world.ts';

const FLOWS = Object.keys(IDEMPOTENCY);
/** A request that a worker had begun when it was frozen arrives within this long of its waking. */
const WAKING_MS = 1000;
const COUNTED = ['waiting', 'running', 'awaiting', 'done', 'dead', 'filtered', 'superseded', 'duplicates'];

/** Lets the backlog drain into a destination that now behaves. Gives the last status of the flows. */
export async function settle({ fleet, destination }: World) {
  destination.isHonest = true;
  let flows;
  await until(async () => {
    ({ flows } = await fleet.command('status'));
    const busy = FLOWS.filter((flow) => flows[flow].waiting + flows[flow].running > 0);
    // Under `none`, a probe that ends in doubt waits for a person.
    for (const flow of busy) if (flows[flow].holds.length > 0) await fleet.command('resume', flow);
    if (busy.length > 0) await delay(500);
    return busy.length === 0;
  }, 'the backlog to drain');
  await until(() => destination.lateWrites === 0, 'late writes to land');
  return flows;
}

/**
 * Tells the writes that the promise does not cover: one that lands after the look-up because the destination is very
 * late or the store's clock leapt ahead, and one whose worker was frozen as it sent. A worker has only so many slots,
 * so only so many of its writes can be of that last kind.
 */
function createExcuses({ thaws, leaps }: World, flow: string) {
  // It is frozen on the arrival of a write to `stock`, which still has one of those slots.
  const slotsLeft = new Map(thaws.map((thaw) => [thaw, CONCURRENCY[flow] - (flow === 'stock' ? 1 : 0)]));
  return ({ worker, arrivedAt, landedAt }: Write): boolean => {
    if (landedAt - arrivedAt > TIMEOUT_MS * 2) return true;
    if (landedAt - arrivedAt > TIMEOUT_MS && leaps.some((at) => at > arrivedAt - 100 && at < landedAt)) return true;
    const thaw = thaws.find((each) => each.worker === worker && arrivedAt > each.at && arrivedAt < each.at + WAKING_MS);
    return thaw !== undefined && slotsLeft.set(thaw, slotsLeft.get(thaw) - 1).get(thaw) >= 0;
  };
}

/** The writes of one key that should not have happened, and whether the promise leaves them out. */
function judge(flow: string, { writes, absences }: History, isExcused: (write: Write) => boolean) {
  if (flow === 'stock') {
    let newest = 0;
    const stale = writes.filter(({ version }) => version < (newest = Math.max(newest, version)));
    return { repeats: stale.length, isOutside: stale.every(isExcused) };
  }
  const repeats = Math.max(0, writes.length - 1);
  const wasLookedUp = flow === 'invoices' && repeats <= absences;
  return { repeats, isOutside: repeats > 0 && wasLookedUp && writes.filter(isExcused).length >= repeats };
}

/** Only doubt excuses a job from getting through. */
async function lettersInDoubt({ fleet }: World, flow: string, count: number): Promise<Set<string>> {
  const keys = new Set<string>();
  for (let cursor = []; cursor && count > 0;) {
    const { items, next } = await fleet.command('jobs', 'list', flow, '--state', 'dead', '--limit', '1000', ...cursor);
    for (const { key, doubt } of items) if (doubt) keys.add(key);
    cursor = next && ['--cursor', next];
  }
  return keys;
}

/** Compares what the shop had acknowledged with what the destination holds. `problems` is empty if all is well. */
export async function count(world: World, status) {
  const { shop, destination, fleet } = world;
  const totals = { keys: 0, delivered: 0, deadLetters: 0, lost: 0, repeated: 0, outsideThePromise: 0, reconciled: 0 };
  const problems = [...fleet.crashes];
  const blame = (total: string, flow: string, key: string, history?: History) => {
    if (++totals[total] <= 10) problems.push(`${total}: ${flow} ${key} ${JSON.stringify(history).slice(-600)}`);
  };

  for (const flow of FLOWS) {
    const letters = await lettersInDoubt(world, flow, status[flow].dead);
    const isExcused = createExcuses(world, flow);
    const expected = { duplicated: 0, mismatched: 0 };
    for (const [key, version] of shop.acknowledged[flow]) {
      const history = destination.books[flow].get(key) ?? { writes: [], absences: 0 };
      const { repeats, isOutside } = judge(flow, history, isExcused);
      totals.keys++;
      if (history.writes.some((write) => write.version === version)) totals.delivered++;
      // Only `none` may leave a job to a person. The others must get through by themselves.
      else if (flow === 'emails' && letters.has(key)) totals.deadLetters++;
      else blame('lost', flow, key, { ...history, isLetter: letters.has(key) });
      if (repeats > 0 && !isOutside) blame('repeated', flow, key, history);
      if (repeats > 0 && isOutside) totals.outsideThePromise++;
      if (repeats > 0 && flow !== 'stock') expected.duplicated++;
      // A stale write that a later one has covered leaves nothing to find.
      if (repeats > 0 && history.writes.at(-1).version !== version) expected.mismatched++;
    }
    const sum = COUNTED.reduce((total, state) => total + status[flow][state], 0);
    if (sum !== status[flow].accepted) problems.push(`${flow} does not add up: ${JSON.stringify(status[flow])}`);
    if (expected.duplicated === 0 && flow !== 'stock') continue;
    const report = await fleet.command('reconcile', flow, '--all');
    for (const [kind, keys] of Object.entries(expected)) {
      totals.reconciled += report.counts?.[kind] ?? 0;
      if (report.counts?.[kind] !== keys)
        problems.push(`${flow} has ${keys} keys ${kind}, and reconciling says ${JSON.stringify(report)}`);
    }
  }
  return { ...totals, problems };
}
