import { describe, expect, test } from 'vitest';
import { pass } from '../doctor/support.ts';
import { bothStores, testApp } from '../support/app.ts';
import { catalogue } from '../support/catalogue.ts';
import { range } from '../support/recovery.ts';

const WHEN_GONE = { transform: '{ "sku": body.sku, "stock": 0, "lastPrice": body.price }' };
const COMPARED = { compare: ['price', 'stock'] };

describe.each(bothStores())('on $kind', ({ location }) => {
  test('a key that leaves the source is withdrawn once, reconciles, and comes back unchanged', async () => {
    const flow = { whenGone: WHEN_GONE, version: 'body.price', reconcile: COMPARED };
    const { app, source, shop, writes, reconcile } = await catalogue(10, { store: location(), flow });
    await pass(app, 10, 10);
    const product = source.get('P1');
    source.delete('P1');
    await pass(app, 40, 10);
    expect(shop.get('P1')).toEqual({ sku: 'P1', price: 10, stock: 0, lastPrice: 10 });
    expect(writes.slice(10)).toEqual(['P1']);
    expect(await reconcile()).toMatchObject({ complete: true, unexplained: 0 });

    source.set('P1', product);
    await pass(app, 20, 10);
    expect(shop.get('P1').stock).toBe(5);
  });

  test('a resync sends unchanged records, behind a live change', async () => {
    const { app, writes } = await catalogue(4, {
      store: location(),
      channel: { concurrency: 1 },
      list: { poll: '1h' },
    });
    await app.advance('1s');
    writes.length = 0;
    await app.pause('products');
    expect(await app.recovery.resync('products')).toMatchObject({ read: 4, queued: 4 });
    await app.advance('1s');
    await app.add('products', { sku: 'P3', price: 11 });
    await app.resume('products');
    await app.advance('1s');
    expect(writes).toEqual(['P3', 'P0', 'P1', 'P2']);
  });
});

test('a first load goes behind live changes', async () => {
  const { app, writes } = await catalogue(30, { channel: { concurrency: 1 } });
  await app.pause('products');
  await app.advance('1s');
  expect(writes).toEqual([]);
  await app.add('products', { sku: 'P29', price: 11 });
  await app.add('products', { sku: 'NEW' });
  await app.resume('products');
  await app.advance('1s');
  expect(writes.slice(0, 3)).toEqual(['P29', 'NEW', 'P0']);
});

test('a mass vanishing withdraws nothing until a person agrees to that many', async () => {
  const { app, source, shop, writes, findings } = await catalogue(20, { flow: { whenGone: WHEN_GONE } });
  await pass(app, 10, 10);
  for (const id of range(6)) source.delete(`P${id}`);
  await pass(app, 30, 10);
  expect(writes).toHaveLength(20);
  expect(await findings()).toContain('many-gone');

  await expect(app.recovery.withdraw('products', { atMost: 5 })).rejects.toThrow('lacks 6 keys');
  expect(await app.recovery.withdraw('products', { atMost: 6 })).toMatchObject({ withdrawn: 6 });
  await pass(app, 20, 10);
  expect([...shop.values()].filter(({ stock }) => stock === 0)).toHaveLength(6);
  expect(await findings()).toEqual([]);
});

test('a list of changes is read whole for this, and a read that fails withdraws nothing', async () => {
  let isBroken = false;
  const products = [
    { sku: 'A', price: 7, stock: 5 },
    { sku: 'B', price: 8, stock: 5 },
  ];
  function* read({ from }) {
    if (from) return;
    yield* products.slice(0, 1);
    if (isBroken) throw new Error('The connection was lost');
    yield* products.slice(1);
  }
  const more = { retention: { payloads: '1h' } };
  const { app, shop, findings } = await catalogue(0, { list: { read }, flow: { whenGone: WHEN_GONE }, more });
  await app.advance('1s');
  isBroken = true;
  await pass(app, 3 * 3600, 3600);
  expect(shop.get('B').stock).toBe(5);
  expect(await findings()).toContain('gone-unchecked');

  isBroken = false;
  const last = products.pop();
  await pass(app, 2 * 3600, 3600);
  expect(shop.get('B')).toMatchObject({ stock: 0, lastPrice: 8 });
  products.push(last);
  await pass(app, 2 * 3600, 3600);
  expect(shop.get('B').stock).toBe(5);
});

test('a withdrawn product that is put on sale by hand is withdrawn again, and one that is deleted stays so', async () => {
  const flow = { whenGone: WHEN_GONE, reconcile: { ...COMPARED, every: '1m', repair: true } };
  const { app, source, shop, findings } = await catalogue(10, { flow });
  await pass(app, 10, 10);
  for (const sku of ['P1', 'P2']) source.delete(sku);
  await pass(app, 20, 10);
  shop.get('P1').stock = 3;
  shop.delete('P2');
  await pass(app, 160, 10);
  expect(shop.get('P1').stock).toBe(0);
  expect(shop.has('P2')).toBe(false);
  expect(await findings()).toEqual([]);
});

test('without `whenGone`, a vanished key is a difference that says so', async () => {
  const { app, source, reconcile } = await catalogue(3);
  await pass(app, 10, 10);
  source.delete('P1');
  for (let run = 0; run < 2; run++) {
    const { items } = await app.recovery.differences((await reconcile()).id);
    expect(items).toMatchObject([
      { kind: 'unexpected', key: 'P1', detail: expect.stringContaining('no longer lists') },
    ]);
  }
});

test('a flow with no list is resynced from what it received, and a `once` flow is refused', async () => {
  const writes = [];
  const flow = { key: 'body.sku', idempotency: 'upsert', handler: ({ sku }) => void writes.push(sku) };
  const app = await testApp({ store: ':memory:', flows: { products: { ...flow, mode: 'latest' }, orders: flow } });
  await app.addMany(
    'products',
    range(250).map((sku) => ({ sku })),
  );
  await app.advance('1s');
  expect(await app.recovery.resync('products')).toMatchObject({ read: 250, queued: 250, pruned: 0 });
  await app.advance('1s');
  expect(writes).toHaveLength(500);
  await expect(app.recovery.resync('orders')).rejects.toThrow('would repeat them');
});

test.each([
  [{ whenGone: true }, 'no way of its own'],
  [{ whenGone: WHEN_GONE, mode: 'once' }, 'only in `mode: latest`'],
  [{ whenGone: { ...WHEN_GONE, atMost: 'many' } }, 'such as 10%'],
])('%j is refused', async (flow, message) => {
  await expect(catalogue(1, { flow })).rejects.toThrow(message);
});

test('a new load of a look-up sends the keys that it changed, and no others', async () => {
  const prices = [
    { sku: 'P0', price: 1 },
    { sku: 'P1', price: 2 },
    { sku: 'P2', price: 3 },
  ];
  const lookups = { prices: { preload: { read: () => prices, key: 'sku', value: 'price', every: '1h' } } };
  const flow = { lookups: { prices: 'body.sku' }, transform: '{ "sku": body.sku, "price": lookups.prices ?? 0 }' };
  const more = { lookups, retention: { payloads: '1h' } };
  const { app, shop, writes } = await catalogue(4, { flow, more });
  await pass(app, 3 * 3600, 1800);
  writes.length = 0;
  prices[1].price = 20;
  prices[2] = { sku: 'P3', price: 4 };
  await pass(app, 3 * 3600, 1800);
  expect(writes.sort()).toEqual(['P1', 'P2', 'P3']);
  expect([...shop.values()].map(({ price }) => price).sort()).toEqual([0, 1, 20, 4]);
});
