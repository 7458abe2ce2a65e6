import { expect, test } from 'vitest';
import { pass } from '../doctor/support.ts';
import { fakeAlgolia } from '../fakes/algolia.ts';
import { fakeWooCommerce } from '../fakes/woocommerce.ts';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { WHO } from '../support/recovery.ts';

/** Lists two products, and gives a way to list only the first `count`. */
async function listing(channel: object) {
  const all = ['MUG', 'CUP'].map((sku) => ({ sku, name: 'Thing', price: 10, stock: 5 }));
  let listed = all;
  const app = await testApp(
    {
      store: ':memory:',
      sources: { erp: { list: { read: () => listed, poll: '10s' } } },
      destinations: { channel },
      flows: { products: { from: 'erp', to: 'channel', key: 'body.sku', mode: 'latest', whenGone: true } },
    },
    { now: new Date().toISOString() },
  );
  async function list(count: number) {
    listed = all.slice(0, count);
    await pass(app, 30, 10);
    await app.drain();
    return app.recovery.reconcile('products', WHO);
  }
  await list(2);
  return { app, list };
}

test('WooCommerce makes a vanished product a draft, and publishes it when it returns', async () => {
  const shop = await fakeWooCommerce();
  const { list } = await listing({ woocommerce: shop.options });
  expect(await list(1)).toMatchObject({ problem: null, unexplained: 0 });
  expect(shop.product('CUP').status).toBe('draft');
  await list(2);
  expect(shop.product('CUP').status).toBe('publish');
});

test('Algolia deletes it, and a resync writes what an unchanged poll does not', async () => {
  const fake = fakeAlgolia();
  const server = await serveHttp(fake.answer);
  const { app, list } = await listing({
    algolia: { appId: 'APP1', apiKey: fake.apiKey, index: 'products', hosts: [server.url] },
  });
  expect(await list(1)).toMatchObject({ complete: true, unexplained: 0, read: { destination: 1 } });
  expect(await list(2)).toMatchObject({ unexplained: 0, read: { destination: 2 } });

  const writes = () => server.requests.filter(({ url }) => url.pathname.endsWith('/batch')).length;
  const before = writes();
  await list(2);
  expect(writes()).toBe(before);
  await app.recovery.resync('products');
  await list(2);
  expect(writes()).toBeGreaterThan(before);
});
