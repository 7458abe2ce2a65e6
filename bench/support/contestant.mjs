// Runs one scenario for one contestant in a process of its own, and reports to the parent.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { order, quantile } from './figures.mjs';

const { contestant, scenario, store, count } = JSON.parse(process.argv[2]);
const { open } = await import(`../contestants/${contestant}.mjs`);

const orders = (length) => Array.from({ length }, () => order(randomUUID()));
const perSecond = (done, startedAt) => done / ((performance.now() - startedAt) / 1000);

async function addSingly(queue, payloads) {
  let next = 0;
  const caller = async () => {
    while (next < payloads.length) await queue.add(payloads[next++]);
  };
  await Promise.all(Array.from({ length: 64 }, caller));
}

async function addInBulk(queue, payloads) {
  for (let at = 0; at < payloads.length; at += 1000) await queue.addMany(payloads.slice(at, at + 1000));
}

async function fill(queue, total) {
  for (let added = 0; added < total; added += 10_000) await addInBulk(queue, orders(Math.min(10_000, total - added)));
  await queue.analyze?.();
}

/** Ends only once the store has every job down as finished. */
async function drain(queue, total) {
  let handled = 0;
  await new Promise((resolve) => queue.work(() => ++handled === total && resolve(), { isBusy: true }));
  while ((await queue.unfinished()) > 0) await delay(5);
}

async function timeAdding(queue, add) {
  await add(queue, orders(Math.min(2000, count / 5)));
  const payloads = orders(count);
  const startedAt = performance.now();
  await add(queue, payloads);
  return perSecond(count, startedAt);
}

const SCENARIOS = {
  single: (queue) => timeAdding(queue, addSingly),
  bulk: (queue) => timeAdding(queue, addInBulk),
  fill: (queue) => fill(queue, count),
  async retain(queue) {
    await fill(queue, count);
    await drain(queue, count);
  },
  async drain(queue) {
    await fill(queue, count);
    const startedAt = performance.now();
    await drain(queue, count);
    return perSecond(count, startedAt);
  },
  /** One of several workers on a backlog. Gives the wall-clock times of its first and last job. */
  async share(queue) {
    process.send('ready');
    await new Promise((resolve) => process.once('message', resolve));
    const from = Date.now();
    let to = from;
    await queue.work(() => void (to = Date.now()), { isBusy: true });
    while (Date.now() - to < 300 || (await queue.unfinished()) > 0) await delay(100);
    return { from, to };
  },
  async latency(queue) {
    let started;
    await queue.work(() => started?.(performance.now()), { isBusy: false });
    async function untilStart(payload) {
      const start = new Promise((resolve) => (started = resolve));
      const addedAt = performance.now();
      await queue.add(payload);
      return (await start) - addedAt;
    }
    // So that the code has been compiled, as in a process that has been up for a while.
    for (const payload of orders(1000)) await untilStart(payload);
    await delay(200);
    const waits = [];
    for (const payload of orders(count)) {
      waits.push(await untilStart(payload));
      await delay(15);
    }
    return quantile(waits, 0.5);
  },
};

const queue = await open(store);
const result = await SCENARIOS[scenario](queue);
await queue.close();
process.send({ result }, () => process.exit());
