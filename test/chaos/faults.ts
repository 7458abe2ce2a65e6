import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { findProgram } from '../support/programs.ts';
import { seeded } from './random.ts';
import type { World } from './world.ts';

/** Long enough for the others to take a silent worker's jobs, wait out their timeout and deliver them. */
const PAST_THE_LEASE_MS = 17_000;
const MOST_PAUSES = 4;
const prlimit = findProgram('prlimit');

export async function until(isTrue: () => unknown, what: string, withinMs = 120_000) {
  for (const deadline = performance.now() + withinMs; !(await isTrue()); await delay(50)) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
  }
}

/** What can go wrong, by name. Each fault has ended when its promise resolves. `seconds` is roughly how long it takes. */
export function faultsOf(world: World, seed: number) {
  const { fleet, shop, destination, postgres, proxies } = world;
  const random = seeded(seed, 'faults');
  const shifts = { servers: 0, database: 0 };
  let pauses = 0;

  async function restart(workers, signal?: NodeJS.Signals) {
    await delay(random.between(0, 400));
    await Promise.all(workers.map((worker) => worker.stop(signal)));
    await Promise.all(workers.map((worker) => worker.start()));
  }

  /** Freezes a worker that has claimed ahead into a backlog. What it holds is out of date by the time it wakes. */
  async function freeze(ms: number) {
    let frozen = undefined;
    let writesLeft = random.between(60, 120);
    destination.onStock = (name) => {
      if (--writesLeft > 0 || frozen) return;
      frozen = fleet.workers.find((worker) => worker.name === name);
      frozen?.child.kill('SIGSTOP');
    };
    shop.restock();
    await until(() => frozen, 'a worker to be busy');
    const { child, name } = frozen;
    shop.restock();
    await delay(ms);
    world.thaws.push({ worker: name, at: performance.now() });
    child.kill('SIGCONT');
    await delay(500);
  }

  /**
   * Blocks a worker past its lease as it reads an answer (see pause.cjs), so that only a check of the lease can stop
   * its next send. Unlike a freeze, this lets its SQLite thread give up the write lock, which a takeover needs.
   * Tells whether another worker wrote that answer's key meanwhile.
   */
  async function pause(flow: string, isDue: (to: string) => boolean, onPause?: () => void) {
    const file = join(world.dir, `pause-${++pauses}`);
    destination.headersFor = (of, key, to) =>
      of === flow && isDue(to) ? { 'x-pause': JSON.stringify({ file, key, ms: PAST_THE_LEASE_MS }) } : undefined;
    const note = () => existsSync(file) && readFileSync(file, 'utf8');
    await until(note, 'a worker to pause');
    const { worker, key } = JSON.parse(note());
    const pausedAt = performance.now();
    destination.headersFor = undefined;
    onPause?.();
    await delay(PAST_THE_LEASE_MS - 500);
    const { writes } = destination.books[flow].get(key);
    const isTakenOver = writes.some((write) => write.worker !== worker && write.arrivedAt > pausedAt);
    await delay(1000);
    return isTakenOver;
  }

  /** It wakes to a free slot, and to claims on versions that have since been overwritten. */
  function pauseInBacklog() {
    let writesLeft = random.between(60, 120);
    shop.restock();
    return pause('stock', () => --writesLeft <= 0, shop.restock);
  }

  /** It wakes to the news that an invoice is absent, which has since been written. */
  function pauseAtLookUp() {
    // Left to chance, an invoice that is in doubt and absent is too rare in a small run.
    const dropping = setInterval(() => (destination.dropsNextInvoice = true), 1000);
    const stop = () => clearInterval(dropping);
    return pause('invoices', (to) => to === 'lookUp', stop).finally(stop);
  }

  /** A pause in which nobody took over has tested nothing. */
  async function untilTakenOver(pauseOnce: () => Promise<boolean>) {
    for (let tries = 0; tries < MOST_PAUSES; tries++) if (await pauseOnce()) return;
    throw new Error(`Nobody took over from a paused worker in ${MOST_PAUSES} tries.`);
  }

  /** A hosted PostgreSQL turns read-only when its disk is full. For SQLite, no file may be written past its start. */
  async function setDiskFull(isFull: boolean) {
    await postgres?.query(`alter system set default_transaction_read_only = ${isFull}`);
    await postgres?.query('select pg_reload_conf()');
    for (const { child } of postgres ? [] : fleet.workers) {
      execFileSync(prlimit, [`--pid=${child.pid}`, `--fsize=${isFull ? 32_768 : 'unlimited'}:`]);
    }
  }

  async function answered(status: number) {
    const before = shop.answers[status] ?? 0;
    await until(() => shop.answers[status] > before + 20, `webhooks to be answered ${status}`);
  }

  async function fullDisk() {
    await setDiskFull(true);
    await answered(503);
    await delay(random.between(200, 1500));
    await setDiskFull(false);
    await answered(200);
  }

  async function jump(ms: number) {
    const clock = postgres && random.next() < 0.5 ? 'database' : 'servers';
    shifts[clock] += ms;
    if (ms > 0 && (clock === 'database' || !postgres)) world.leaps.push(performance.now());
    world.shiftServerClocks(shifts.servers);
    await postgres?.query(`update public.clock set shift = ${shifts.database}`);
    await delay(300);
  }

  async function outage() {
    destination.isDown = true;
    await delay(random.between(300, 1500));
    destination.isDown = false;
  }

  async function halfOpen() {
    const proxy = random.pick(proxies);
    proxy.cut();
    await delay(PAST_THE_LEASE_MS);
    proxy.mend();
  }

  async function restartDatabase() {
    await postgres.restart({ mode: random.pick(['fast', 'immediate']) });
    await answered(200);
  }

  return {
    kill: { seconds: 0.8, run: () => restart([random.pick(fleet.workers)]) },
    killAll: { seconds: 1, run: () => restart(fleet.workers) },
    stop: { seconds: 1.5, run: () => restart([random.pick(fleet.workers)], 'SIGTERM') },
    stall: { seconds: 3, run: () => freeze(random.between(500, 3000)) },
    freeze: { seconds: 18, run: () => freeze(PAST_THE_LEASE_MS) },
    pauseInBacklog: { seconds: 18, run: () => untilTakenOver(pauseInBacklog) },
    pauseAtLookUp: { seconds: 20, run: () => untilTakenOver(pauseAtLookUp) },
    outage: { seconds: 1, run: outage },
    clockAhead: { seconds: 0.3, run: () => jump(random.between(15_000, 1_800_000)) },
    clockBack: { seconds: 0.3, run: () => jump(-random.between(1000, 5000)) },
    ...((postgres || prlimit) && { fullDisk: { seconds: 1.5, run: fullDisk } }),
    ...(postgres && {
      databaseRestart: { seconds: 2, run: restartDatabase },
      halfOpen: { seconds: 17, run: halfOpen },
    }),
  };
}
