import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { codesOf, findingOf, handled, ids, pass } from '../../../test/doctor/support.ts';
import { bothStores, testApp } from '../../../test/support/app.ts';
import { eventually } from '../../../test/support/cli.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { RefloatError, createRefloat } from '../../index.ts';
import { ManualClock } from '../../testing/index.ts';

/** A source in which a key's price is ten times the key, except that 0 has none. */
function priceSource() {
  const source = { asked: [], state: 'up' };
  const fetch = (keys) => {
    source.asked.push(keys);
    if (source.state === 'hangs') return new Promise(() => {});
    if (source.state === 'down') throw new Error('connection refused');
    if (keys.includes('13')) throw new RefloatError('invalid_query', 'Two rows for 13');
    return new Map(keys.filter((key) => key !== '0').map((key) => [Number(key), key * 10]));
  };
  return Object.assign(source, { fetch });
}

/** Each job sends `[id, price]`. */
async function pricedApp(prices, { flow = {}, store = ':memory:', ...test } = {}) {
  const sent = [];
  const handler = async ({ id, sku = id }, job) => void sent.push([id, await job.lookup('prices', sku)]);
  const flows = { sync: handled(handler, { concurrency: 50, ...flow }) };
  const app = await testApp({ store, lookups: { prices }, flows }, test);
  const send = async (payloads) => (await app.addMany('sync', payloads), app.drain());
  return Object.assign(app, { sent, send });
}

test('jobs share batches, one flight per key and a cache that expires', async () => {
  const { fetch, asked } = priceSource();
  const app = await pricedApp({ fetch, batchSize: 6 });
  await app.send(ids(40).map(({ id }) => ({ id, sku: id % 10 })));
  expect(asked.map((keys) => keys.length)).toEqual([6, 4]);
  expect(new Map(app.sent)).toEqual(new Map(ids(40).map(({ id }) => [id, (id % 10) * 10 || undefined])));
  await app.advance('299s');
  await app.send([
    { id: 41, sku: 1 },
    { id: 42, sku: 0 },
  ]);
  expect(asked).toHaveLength(2);
  await app.advance('1s');
  await app.send([{ id: 43, sku: 1 }]);
  expect(asked.at(-1)).toEqual(['1']);
});

test.each([
  [{}, 12],
  [{ fresh: false }, 10],
])(
  'a `latest` job takes no value that was read before it came, and a backlog still shares one: %j',
  async (more, last) => {
    const prices = [];
    let price = 10;
    const fetch = () => (prices.push(price), { 1: price });
    const app = await pricedApp({ fetch, ...more }, { flow: { mode: 'latest' } });
    await app.add('sync', { id: 2, sku: 1 }, { delay: '5s' });
    await app.send([{ id: 1 }]);
    await pass(app, 10, 5);
    expect([app.sent.length, prices]).toEqual([2, [10]]);
    price = 12;
    await app.send([{ id: 1, changed: true }]);
    expect(app.sent.at(-1)).toEqual([1, last]);
  },
);

test('with no cache, a job does not share a request that went out before it asked', async () => {
  const answers = [];
  const app = await pricedApp(
    { fetch: () => new Promise((resolve) => answers.push(resolve)), cache: 0 },
    { patienceMs: 20 },
  );
  for (const id of [1, 2]) {
    await app.send([{ id, sku: 1 }]);
    await eventually(() => expect(answers).toHaveLength(id));
    await app.advance('1s');
  }
  answers.forEach((resolve, at) => resolve({ 1: 10 + at }));
  await eventually(() => expect(Object.fromEntries(app.sent)).toEqual({ 1: 10, 2: 11 }));
});

test('a stand-in is replaced even if the destination was still working on it when the look-up came back', async () => {
  const source = Object.assign(priceSource(), { state: 'down' });
  const sent = [];
  let isWorking = true;
  const destination = async () => ({
    options: z.unknown(),
    create: () => ({
      deliver: async (delivery) => (sent.push(delivery.payload()), { kind: 'accepted', receipt: 'r' }),
      poll: async () => (isWorking ? { kind: 'accepted', receipt: 'r', pollAfterMs: 1000 } : { kind: 'done' }),
    }),
  });
  const app = await testApp({
    connectors: { slow: { destination } },
    lookups: { prices: { fetch: source.fetch, fallback: { value: 1 } } },
    destinations: { channel: { slow: {}, idempotency: 'upsert' } },
    flows: {
      sync: { to: 'channel', mode: 'latest', key: 'body.id', lookups: { prices: 'body.id' }, transform: 'lookups' },
    },
  });
  await app.add('sync', { id: 2 });
  await app.drain();
  source.state = 'up';
  await pass(app, 20, 2);
  expect([sent, (await app.counts('sync')).awaiting]).toEqual([[{ prices: 1 }], 1]);
  isWorking = false;
  await pass(app, 120, 10);
  expect(sent).toEqual([{ prices: 1 }, { prices: 20 }]);
});

test('an overdue snapshot is a stand-in: what went out with it is synced again after the next load', async () => {
  let price = 10;
  const read = () => (price ? [{ sku: 1, price }] : Promise.reject(new Error('connection refused')));
  const app = await pricedApp({ preload: { read, key: 'sku', value: 'price' } }, { flow: { mode: 'latest' } });
  await app.drain();
  price = undefined;
  await pass(app, 1800, 600);
  await app.send([{ id: 1 }]);
  await pass(app, 60, 20);
  expect(app.sent).toEqual([[1, 10]]);
  price = 12;
  await pass(app, 120, 20);
  expect(app.sent.slice(1)).toEqual([[1, 12]]);
});

test('the cache is bounded', async () => {
  const { fetch, asked } = priceSource();
  const app = await pricedApp({ fetch, cacheSize: 2 });
  for (const [id, sku] of [1, 2, 3, 3, 1].entries()) await app.send([{ id, sku }]);
  expect(asked.flat()).toEqual(['1', '2', '3', '1']);
});

test('a key that the source refuses does not fail its batch', async () => {
  const app = await pricedApp({ fetch: priceSource().fetch });
  await app.send(ids(20));
  expect(app.sent.map(([id]) => id).sort((a, b) => a - b)).toEqual(ids(20).flatMap(({ id }) => (id === 13 ? [] : id)));
  expect(await codesOf(app)).toEqual([]);
});

test('a source that hangs costs 5 s, then nothing while the breaker is open, and is probed back', async () => {
  const source = Object.assign(priceSource(), { state: 'hangs' });
  const app = await pricedApp({ fetch: source.fetch, batchSize: 1, fallback: (key) => -key }, { patienceMs: 20 });
  await app.send(ids(12));
  await app.advance('4999ms');
  expect(app.sent).toEqual([]);
  await app.advance('1ms');
  await pass(app, 5);
  expect(new Map(app.sent)).toEqual(new Map(ids(12).map(({ id }) => [id, -id])));
  await app.send([{ id: 50 }]);
  expect(app.sent.at(-1)).toEqual([50, -50]);
  expect(source.asked.flat()).not.toContain('50');
  expect((await findingOf(app, 'lookup-down')).evidence).toContain('Timed out after 5s');

  source.state = 'up';
  await pass(app, 40, 2);
  expect(await codesOf(app)).toEqual([]);
  expect(app.sent).toHaveLength(13);
});

describe.each(bothStores())('on $kind', ({ kind, location }) => {
  const settles = (app, check) => eventually(async () => (await app.advance('2s'), check()));

  test('a state that went out with the fallback is synced again once, even after a restart', async () => {
    const source = Object.assign(priceSource(), { state: 'down' });
    const store = kind === 'sqlite' ? join(scratchDir(), 'refloat.db') : location();
    const setting = { store, clock: new ManualClock(Date.now()), flow: { mode: 'latest' } };
    const prices = { fetch: source.fetch, fallback: { value: 1 } };
    const first = await pricedApp(prices, setting);
    await first.send(ids(2));
    await settles(first, async () => expect((await first.counts('sync')).done).toBe(2));
    expect(first.sent.sort()).toEqual([
      [1, 1],
      [2, 1],
    ]);
    expect((await first.job(1)).tries[0].fallbacks).toEqual(['prices']);
    await first.stop();

    const app = await pricedApp(prices, setting);
    await pass(app, 20, 5);
    expect(app.sent).toEqual([]);
    source.state = 'up';
    await settles(app, () => expect(app.sent).toHaveLength(2));
    await pass(app, 60, 10);
    expect(app.sent.sort()).toEqual([
      [1, 10],
      [2, 20],
    ]);
    expect(await app.engine.store.listRecords('fallback')).toEqual([]);
    expect(await app.engine.store.listRecords('note', { prefix: 'lookup:' })).toEqual([]);
  });

  test('a preload follows its source, and keeps its snapshot when a load fails', async () => {
    let rows = [
      { sku: 1, price: 10 },
      { sku: 2, price: 9007199254740993n },
    ];
    const preload = { read: () => rows, key: 'sku', value: 'price', every: '4s' };
    const app = await pricedApp({ preload }, { store: location(), patienceMs: 50 });
    let id = 0;
    async function priceOf(sku) {
      await app.send([{ id: ++id, sku }]);
      await settles(app, () => expect(app.sent).toHaveLength(id));
      return app.sent.at(-1)[1];
    }
    expect([await priceOf(1), await priceOf(2), await priceOf(3)]).toEqual([10, 9007199254740993n, undefined]);

    for (const [broken, words] of [
      [[], 'no records'],
      [[{ sku: 3 }, { sku: 3 }], 'Two records'],
      [[{}], 'no key'],
    ]) {
      rows = broken;
      await settles(app, async () => expect((await findingOf(app, 'preload-failed'))?.evidence).toContain(words));
    }
    expect(await priceOf(1)).toBe(10);
    rows = [{ sku: 1, price: 11 }];
    await settles(app, async () => expect(await codesOf(app)).toEqual([]));
    expect([await priceOf(1), await priceOf(2)]).toEqual([11, undefined]);
  });
});

test('a job that falls back again while it is synced again keeps its mark, and is not sent in a loop', async () => {
  const source = priceSource();
  let isRefused = true;
  const fetch = (keys) =>
    isRefused && keys.includes('2') ? Promise.reject(new Error('HTTP 500')) : source.fetch(keys);
  const app = await pricedApp({ fetch, fallback: { value: 1 } }, { flow: { mode: 'latest' } });
  await app.send([{ id: 1 }]);
  await app.send([{ id: 2 }]);
  await pass(app, 300, 2);
  expect(app.sent.length).toBeGreaterThan(3);
  expect(app.sent.length).toBeLessThan(12);
  isRefused = false;
  await pass(app, 600, 20);
  expect(app.sent.at(-1)).toEqual([2, 20]);
});

test('a transform reads over http and falls back to sql, and with no fallback its jobs wait', async () => {
  const path = join(scratchDir(), 'shop.db');
  const database = new DatabaseSync(path);
  onTestFinished(() => database.close());
  database.exec('create table prices (id, price); insert into prices values (2, 19)');
  let status = 200;
  const service = await serveHttp(() => ({ status, body: { 1: 10, 2: 20 } }));
  const channel = await serveHttp(() => {});
  const http = { url: `${service.url}?ids={keys}` };
  const flowOn = (name) => ({
    to: name,
    key: 'body.id',
    lookups: { [name]: 'body.id' },
    transform: `{"${name}": lookups.${name}}`,
  });
  const destination = { http: { url: channel.url }, idempotency: 'none' };
  const app = await testApp(
    {
      lookups: {
        strict: { http },
        lax: { http, fallback: { sql: { url: `sqlite:${path}`, table: 'prices', key: 'id', value: 'price' } } },
      },
      destinations: { strict: destination, lax: destination },
      flows: { strict: flowOn('strict'), lax: flowOn('lax') },
    },
    { patienceMs: 20_000 },
  );
  await app.add('lax', { id: 1 });
  await app.drain();
  status = 503;
  for (const flow of ['lax', 'strict']) await app.add(flow, { id: 2 });
  await app.advance('10m');
  expect(await app.counts('strict')).toMatchObject({ waiting: 1, dead: 0 });
  status = 200;
  await eventually(async () => (await app.advance('1m'), expect(channel.requests).toHaveLength(3)));
  expect(channel.requests.map(({ text }) => text)).toEqual(['{"lax":10}', '{"lax":19}', '{"strict":20}']);
});

const fetch = () => ({});
test.each([
  [{}, 'lookups.prices: This does not say where the values come from. Add one of: http, medusa, sql'],
  [{ fetch, cahce: '1m' }, 'lookups.prices.cahce: There is no such setting. Did you mean "cache"?'],
  [{ fetch, http: {} }, 'Both a function and "http" are given'],
  [{ fetch, fallback: 0 }, 'For a fixed value, write { value: 0 }'],
  [{ http: { url: 'https://prices.example/{keys}' }, batchSize: 5 }, 'Move it under `http`'],
  [{ preload: { read: fetch } }, 'lookups.prices.preload.key: This setting is required'],
])('a mistake is named: %j', async (prices, words) => {
  await expect(createRefloat({ store: ':memory:', lookups: { prices } })).rejects.toThrow(words);
});
