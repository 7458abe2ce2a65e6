import { describe, expect, test } from 'vitest';
import { pass } from '../doctor/support.ts';
import { THREADED, bothStores, testApp } from '../support/app.ts';
import { catalogue } from '../support/catalogue.ts';
import { books } from '../support/ledger.ts';
import { HOUR, MINUTE, WHO, range } from '../support/recovery.ts';

const REPAIRED = { reconcile: { compare: ['price', 'stock'], every: '1m', repair: true } };

describe.each(bothStores())('on $kind', ({ location }) => {
  test('a key that keeps changing keeps its place in the queue', async () => {
    const sent = [];
    const handler = ({ sku, stock }) => void sent.push(`${sku}:${stock}`);
    const flow = { key: 'body.sku', mode: 'latest', idempotency: 'upsert', concurrency: 1, handler };
    const app = await testApp({ store: location(), flows: { products: flow } });
    await app.pause('products');
    for (const [stock, sku] of ['a', 'hot', 'b', 'hot', 'c', 'hot'].entries()) {
      await app.add('products', { sku, stock });
      await app.advance('1s');
    }
    await app.resume('products');
    await app.advance('1s');
    expect(sent).toEqual(['a:0', 'hot:5', 'b:2', 'c:4']);
  });

  test('hand edits and deletions at the channel are repaired, and nothing else is written', async () => {
    const { app, source, shop, writes, findings } = await catalogue(20, { store: location(), flow: REPAIRED });
    await app.advance('5s');
    writes.length = 0;
    shop.get('P1').price = 1;
    shop.delete('P2');
    await pass(app, 80, 10);
    await expect.poll(() => shop).toEqual(source);
    await pass(app, 80, 10);
    expect(writes.sort()).toEqual(['P1', 'P2']);
    expect(await findings()).toEqual([]);
  });
});

test('a polled list of bare keys makes a job for a second change', async () => {
  let changedAt = -Infinity;
  const read = ({ from }) => (changedAt >= (from?.getTime() ?? 0) ? [{ sku: 'MUG' }] : []);
  const { app, clock, writes } = await catalogue(0, { list: { read, poll: { every: '10s', overlap: '5s' } } });
  for (let change = 0; change < 2; change++) {
    await app.advance('1m');
    writes.length = 0;
    changedAt = clock.now();
    await app.advance('30s');
    expect(writes).toContain('MUG');
  }
  writes.length = 0;
  await app.advance('1m');
  expect(writes).toEqual([]);
});

test('a mass of differences is left to a person, whose replay ends the finding', async () => {
  const { app, source, shop, writes, findings } = await catalogue(20, { flow: REPAIRED });
  await app.advance('5s');
  writes.length = 0;
  for (const id of range(6)) shop.get(`P${id}`).price = 1;
  await pass(app, 80, 10);
  await expect.poll(findings).toContain('repair-held');
  expect(writes).toEqual([]);
  await app.recovery.replay({ flow: 'products' }, WHO);
  expect(shop).toEqual(source);
  expect(await findings()).not.toContain('repair-held');
});

test('a key that drifts back is repaired three times, and then left alone', async () => {
  const { app, shop, writes, findings } = await catalogue(20, { flow: REPAIRED });
  await app.advance('5s');
  writes.length = 0;
  for (const round of range(5)) {
    shop.get('P1').price = 1;
    await pass(app, 80, 10);
    await expect.poll(() => app.recovery.isBusy('products')).toBe(false);
    expect(writes.length, `round ${round}`).toBeLessThanOrEqual(3);
  }
  expect(writes).toEqual(['P1', 'P1', 'P1']);
  expect(await findings()).toContain('keeps-drifting');
});

test('an outage of Refloat heals by itself, and an invoice that is then deleted is not made again', async () => {
  const world = books(THREADED.location());
  const changes = { flow: { reconcile: { repair: true } }, destination: { readLag: '0s' } };
  await (await world.start(changes)).advance('1s');
  await world.app.stop();
  const orders = range(20).map((id) => world.order(id, { at: world.clock.now() + (id + 1) * MINUTE }));
  world.clock.jump(HOUR);
  await pass(await world.start(changes), 10, 2);
  await expect.poll(world.invoiced).toEqual(orders.map(({ id }) => id));
  await expect.poll(() => world.app.recovery.isBusy('invoices')).toBe(false);

  world.invoices.pop();
  await world.reconcile();
  await world.app.advance('10s');
  await expect.poll(world.findings).toContain('keeps-drifting');
  expect(world.invoices).toHaveLength(19);
});

test('repairs halt when their canary does not show at the destination', async () => {
  const world = books(':memory:');
  const hidden = ({ order }) => order < 100;
  const destination = {
    readLag: '0s',
    find: undefined,
    idempotency: 'none',
    list: () => world.invoices.filter(hidden),
  };
  const app = await world.start({ flow: { reconcile: { repair: true } }, destination });
  await world.hook([world.order(1)]);
  for (const id of [100, 101]) {
    world.order(id);
    await world.reconcile();
    await app.advance('10s');
    await expect.poll(world.findings).toContain('repair-held');
  }
  expect(world.invoiced()).toEqual([1, 100]);
});

test('`repair` is refused where the destination cannot be read', async () => {
  await expect(catalogue(1, { flow: REPAIRED, channel: { list: undefined } })).rejects.toThrow(/cannot be read/);
});
