import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { count, settle } from './count.ts';
import { type World, startWorld } from './world.ts';

const SAMPLES = 60;
/** How much higher the last third of a run may be than the middle one. The first third is warming up. */
const MOST_GROWTH = 1.1;

const megabytes = (bytes: number) => Math.round(bytes / 1e5) / 10;

/** Linux only: it reads /proc. */
async function sample({ fleet, postgres, dir }: World) {
  const { pid } = fleet.workers[0].child;
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  const storeBytes = postgres
    ? Number((await postgres.query('select pg_database_size(current_database()) as size'))[0].size)
    : statSync(join(dir, 'refloat.db')).size + statSync(join(dir, 'refloat.db-wal')).size;
  return {
    memoryMB: megabytes(kilobytes * 1024),
    handles: readdirSync(`/proc/${pid}/fd`).length,
    storeMB: megabytes(storeBytes),
  };
}

/** One server under a steady load, with a retention short enough that pruning keeps pace for most of the run. */
export async function runSoak({ cli, store, seed, ms, perSecond, onSample }) {
  const retention = { payloads: `${Math.round(ms / 30)}ms`, keys: `${Math.round(ms / 15)}ms` };
  const world = await startWorld({ cli, store, seed, workers: 1, settings: { retention } });
  try {
    const trading = world.shop.trade(perSecond);
    const samples = [];
    for (const startedAt = performance.now(); samples.length < SAMPLES;) {
      await delay(Math.max(0, startedAt + ((samples.length + 1) * ms) / SAMPLES - performance.now()));
      samples.push(await sample(world));
      onSample({ events: world.shop.sent, ...samples.at(-1) });
    }
    world.shop.isOpen = false;
    await trading;
    const counts = await count(world, await settle(world));

    const thirds = {};
    for (const measure of Object.keys(samples[0])) {
      const values = samples.map((each) => each[measure]);
      const median = (third: number) =>
        values.slice((third * SAMPLES) / 3, ((third + 1) * SAMPLES) / 3).sort((a, b) => a - b)[SAMPLES / 6];
      thirds[measure] = [0, 1, 2].map(median);
      if (median(2) > median(1) * MOST_GROWTH) counts.problems.push(`${measure} grows: ${thirds[measure].join(', ')}`);
    }
    return { events: world.shop.sent, medianOfEachThird: thirds, ...counts };
  } finally {
    await world.close();
  }
}
