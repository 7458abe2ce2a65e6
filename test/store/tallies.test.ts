import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { bothStores, testApp, THREADED } from '../support/app.ts';

const stepsOf = (counts) => Object.keys(counts).filter((name) => name.startsWith('span:step:'));
const sumOf = (counts) => stepsOf(counts).reduce((sum, name) => sum + counts[name], 0);

describe.each(bothStores())('$kind', ({ location }) => {
  test('steps that are named after their jobs share one count, and crowd out no other kind', async () => {
    const handler = (payload, job) => job.step(`charge ${payload.id}`, () => 1);
    const flows = { orders: { key: 'body.id', idempotency: 'upsert', handler } };
    const app = await testApp({ store: location(), flows });
    const { store } = app.engine;
    for (let id = 0; id < 40; id++) await app.add('orders', { id });
    await app.drain();
    const spent = sumOf((await store.snapshot()).totals.orders);
    await store.foldTallies();
    const at = await store.now();
    await store.count([{ scope: 'orders', at, counts: { 'span:step:late': 5, 'span:http:erp.example': 7 } }]);
    await store.foldTallies();

    const totals = (await store.snapshot()).totals.orders;
    const [bucket] = await store.series({ span: 'coarse', from: at });
    for (const counts of [totals, bucket.counts]) {
      expect(stepsOf(counts)).toHaveLength(33);
      expect(stepsOf(counts)).toContain('span:step:(others)');
      expect(sumOf(counts)).toBeCloseTo(spent + 5);
      expect(counts['span:http:erp.example']).toBe(7);
    }
  });
});

test('a store that already has too many keeps the largest', async () => {
  const file = THREADED.location();
  const options = { store: file, flows: { orders: { key: 'body.id', idempotency: 'upsert', handler() {} } } };
  await (await testApp(options)).stop();
  const database = new DatabaseSync(file);
  const rows = Array.from({ length: 3000 }, (_, at) => `(0, 0, 'orders', 'span:step:${at}', ${at})`);
  database.exec(`insert into tallies (span, at, scope, name, amount) values ${rows.join()}`);
  database.close();

  const app = await testApp(options);
  await app.add('orders', { id: 1 });
  await app.engine.store.foldTallies();
  const { orders } = (await app.engine.store.snapshot()).totals;
  expect([stepsOf(orders).length, sumOf(orders), orders['span:step:2999']]).toEqual([33, 2999 * 1500, 2999]);
});
