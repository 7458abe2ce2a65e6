import { ManualClock } from '../../src/testing/index.ts';
import { testApp } from './app.ts';
import { WHO } from './recovery.ts';

/** A source of `size` products that is polled whole, and a channel that merges what it is sent. */
export async function catalogue(
  size: number,
  { store = ':memory:', list = {}, channel = {}, flow = {}, more = {} } = {},
) {
  const clock = new ManualClock(Date.parse('2027-01-04T10:00:00Z'));
  const source = new Map(Array.from({ length: size }, (_, at) => [`P${at}`, { sku: `P${at}`, price: 10, stock: 5 }]));
  const shop = new Map();
  const writes = [];
  const options = {
    store,
    sources: { erp: { list: { read: () => structuredClone([...source.values()]), poll: '10s', ...list } } },
    destinations: {
      shop: {
        handler(product) {
          writes.push(product.sku);
          shop.set(product.sku, { ...shop.get(product.sku), ...product });
        },
        idempotency: 'upsert',
        key: 'sku',
        readLag: '0s',
        list: () => [...shop.values()],
        ...channel,
      },
    },
    flows: { products: { from: 'erp', to: 'shop', key: 'body.sku', mode: 'latest', ...flow } },
    ...more,
  };
  const app = await testApp(options, { clock, inlineStore: true });
  return {
    app,
    clock,
    source,
    shop,
    writes,
    reconcile: () => app.recovery.reconcile('products', WHO),
    findings: async () => (await app.doctor.verdict()).findings.map(({ code }) => code),
  };
}
