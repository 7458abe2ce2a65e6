// Each feature through the library, at a usual size and at ten times it. Usage: wide.mjs [REGEXP]
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { figure, markdownTable, order, timed, times } from './support/figures.mjs';
import { DIST } from './support/product.mjs';

const small = (at) => ({ id: randomUUID(), at, note: 'x'.repeat(130) });

/** One flow, or `flows` of them, with a handler that does nothing unless told otherwise. */
async function open(store, { flows = 1, retention, ...options } = {}) {
  const { createRefloat } = await import(`${DIST}/index.js`);
  const definition = { key: 'body.id', idempotency: 'upsert', concurrency: 64, handler() {}, ...options };
  const app = await createRefloat({
    store,
    log: 'error',
    retention,
    flows: Object.fromEntries(times(flows, (at) => [`f${at}`, definition])),
  });
  const fill = async (count, make, addOptions, flow = 'f0') => {
    for (let from = 0; from < count; from += 1000)
      await app.addMany(
        flow,
        times(Math.min(1000, count - from), (at) => make(from + at)),
        addOptions,
      );
  };
  const unfinished = ({ accepted = 0, done = 0, dead = 0, superseded = 0, duplicates = 0, filtered = 0 }) =>
    accepted - done - dead - superseded - duplicates - filtered;
  const drain = async (leaving = 0) => {
    await app.start();
    while (
      Object.values(await app.engine.store.totals()).reduce((sum, counts) => sum + unfinished(counts), 0) > leaving
    )
      await delay(25);
  };
  return Object.assign(app, { fill, drain });
}

const addAndDrain = (options, make) => async (store, count) => {
  const app = await open(store, options);
  return timed(() => app.fill(count, make).then(() => app.drain()));
};

async function deadLetters(store, count) {
  const { PermanentError } = await import(`${DIST}/index.js`);
  const handler = ({ at }, job) =>
    job.attempt === 1 && Promise.reject(new PermanentError(`Order ${at} lacks ${at % 7 ? 'a tax id' : 'an address'}`));
  const app = await open(store, { handler, find: () => true });
  await app.fill(count, small);
  return app;
}

/** Each has its usual size, and gives the milliseconds that a size takes. */
const CASES = {
  '200 B payloads, added and drained': [20_000, addAndDrain({}, small)],
  'The same under `find`, which claims nothing ahead': [
    20_000,
    addAndDrain({ idempotency: 'find', find: () => false }, small),
  ],
  '1 MB payloads, added and drained': [
    40,
    async (store, count) => {
      const app = await open(store);
      const note = 'x'.repeat(1 << 20);
      return timed(async () => {
        for (let id = 0; id < count; id++) await app.add('f0', { id, note });
        await app.drain();
      });
    },
  ],
  'Flows with 200 jobs each, added and drained': [
    20,
    async (store, flows) => {
      const app = await open(store, { flows });
      return timed(() => Promise.all(times(flows, (at) => app.fill(200, small, {}, `f${at}`))).then(() => app.drain()));
    },
  ],
  'Order groups of two jobs': [
    10_000,
    (store, groups) =>
      addAndDrain({ order: 'body.group' }, (at) => ({ id: at, group: at % groups }))(store, groups * 2),
  ],
  'Jobs in one order group': [500, addAndDrain({ order: 'body.group' }, (id) => ({ id, group: 1 }))],
  'Versions of one hot key': [10_000, addAndDrain({ mode: 'latest', version: 'body.at' }, (at) => ({ id: 1, at }))],
  'Keys in `latest` mode, each changed once': [
    10_000,
    (store, keys) => addAndDrain({ mode: 'latest' }, (at) => ({ id: at % keys, at }))(store, keys * 2),
  ],
  'Repeats of known keys': [10_000, (store, keys) => addAndDrain({}, (at) => ({ id: at % keys }))(store, keys * 2)],
  'Delayed jobs, beside which 20,000 drain': [
    100_000,
    async (store, count) => {
      const app = await open(store);
      await app.fill(count, small, { delay: '1d' });
      await app.fill(20_000, small);
      return timed(() => app.drain(count));
    },
  ],
  'Delayed jobs, `status`': [
    100_000,
    async (store, count) => {
      const app = await open(store);
      await app.fill(count, small, { delay: '1d' });
      await app.status();
      return timed(() => app.status());
    },
  ],
  'JSONata filter and transform': [
    3000,
    addAndDrain(
      {
        filter: 'body.status = "paid" and $count(body.lines) > 0',
        transform: '{"order": body.id, "units": $sum(body.lines.quantity)}',
      },
      () => order(randomUUID()),
    ),
  ],
  'Jobs with two steps': [
    2000,
    addAndDrain({ handler: (_, job) => job.step('a', () => 1).then(() => job.step('b', () => 2)) }, small),
  ],
  'Dead letters, made': [10_000, async (store, count) => timed((await deadLetters(store, count)).drain)],
  'Dead letters, grouped and replayed': [
    10_000,
    async (store, count) => {
      const app = await deadLetters(store, count);
      await app.drain();
      return timed(async () => {
        await app.engine.store.groupLetters({ flow: 'f0' });
        await app.recovery.replay({ flow: 'f0' }, { who: 'bench' });
        if ((await app.status()).flows.f0.done !== count) throw new Error('The replay stopped early.');
      });
    },
  ],
  'Text search through every payload': [
    20_000,
    async (store, count) => {
      const app = await open(store);
      await app.fill(count, () => order(randomUUID()));
      return timed(async () => {
        for (let cursor; cursor !== null;)
          cursor = (await app.jobs({ flow: 'f0', text: 'nobody@example', cursor })).next;
      });
    },
  ],
  'Jobs being pruned, beside which 20,000 are added and drained': [
    20_000,
    async (store, count) => {
      const before = await open(store);
      await before
        .fill(count, small)
        .then(() => before.drain())
        .then(() => before.stop());
      const app = await open(store, { retention: { payloads: '100ms' } });
      await delay(100).then(() => app.start());
      return timed(() => app.fill(20_000, small).then(() => app.drain()));
    },
  ],
};

const [pattern = '', size, store] = process.argv.slice(2);
if (size) {
  const ms = await CASES[pattern][1](store, Number(size));
  console.log(JSON.stringify({ ms, megabytes: process.resourceUsage().maxRSS / 1024 }));
  process.exit();
}

const { STORES } = await import('./support/stores.mjs');

async function measure(kind, title, count) {
  const { location, close } = await STORES[kind]();
  const result = JSON.parse(execFileSync(process.execPath, [import.meta.filename, title, String(count), location]));
  await close();
  return result;
}

const rows = [];
for (const [title, [usual]] of Object.entries(CASES).filter(([title]) => new RegExp(pattern, 'i').test(title))) {
  const cells = [];
  for (const kind of ['sqlite', 'postgres']) {
    const one = await measure(kind, title, usual);
    const ten = await measure(kind, title, usual * 10);
    cells.push(`${figure(one.ms)}, ${figure(ten.ms)}`, `${figure(one.megabytes)}, ${figure(ten.megabytes)}`);
  }
  rows.push([title, figure(usual), ...cells]);
  console.error(rows.at(-1).join(' | '));
}
const head = [
  'At the usual size, and at ten times it',
  'Usual size',
  'SQLite, ms',
  'Peak MB',
  'PostgreSQL, ms',
  'Peak MB',
];
console.log(markdownTable(head, rows));
process.exit();
