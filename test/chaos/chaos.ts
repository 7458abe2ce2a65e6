import { count, settle } from './count.ts';
import { faultsOf } from './faults.ts';
import { seeded } from './random.ts';
import { startWorld } from './world.ts';

/** Sends at least `events` webhooks while the faults in `plan` (name: times) strike in a seeded order, then counts. */
export async function runChaos({ cli, store, seed, events, plan, canBeVeryLate = true, onFault }) {
  const world = await startWorld({ cli, store, seed });
  const { shop, destination } = world;
  destination.canBeVeryLate = canBeVeryLate;
  let isFine = false;
  try {
    const faults = faultsOf(world, seed);
    const times = Object.fromEntries(Object.entries<number>(plan).filter(([name]) => name in faults));
    const order = seeded(seed, 'order').shuffle(Object.keys(times).flatMap((name) => Array(times[name]).fill(name)));
    const trading = shop.trade(events / order.reduce((sum, name) => sum + faults[name].seconds, 0), events);
    for (const name of order) {
      onFault?.(name);
      await faults[name].run();
    }
    shop.isOpen = false;
    await trading;
    const counts = await count(world, await settle(world));
    isFine = counts.problems.length === 0;
    return { events: shop.sent, answers: shop.answers, faults: times, tricks: destination.tricks, ...counts };
  } finally {
    await world.close({ keepsFiles: !isFine });
    if (!isFine) console.error(`The config and the servers' log are kept in ${world.dir}`);
  }
}
