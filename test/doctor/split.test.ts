import { expect, test } from 'vitest';
import { testApp, THREADED } from '../support/app.ts';
import { WHO } from '../support/recovery.ts';
import { codesOf, findingOf, hookFlow } from './support.ts';

const open = (flow: object, store = ':memory:') =>
  testApp({ store, ...hookFlow(flow, { webhook: { provider: 'none' } }) });

async function postOrders(app, count = 3) {
  for (let id = 1; id <= count; id++)
    await app.post('shop', {
      id,
      lines: [
        { id, quantity: 1 },
        { id: -id, quantity: 0 },
      ],
      refunds: [],
    });
  await app.drain();
}

test('a mistyped split stands until it is mended and its events are replayed', async () => {
  const store = THREADED.location();
  const mistyped = await open({ split: 'body.lnies' }, store);
  await postOrders(mistyped);
  expect((await findingOf(mistyped, 'split-finds-nothing')).evidence).toMatch(/last 3 events.*body\.lnies/);
  await mistyped.stop();

  const mended = await open({ split: 'body.lines', filter: 'body.quantity > 0' }, store);
  expect(await codesOf(mended)).toContain('split-finds-nothing');
  await mended.recovery.replay({ flow: 'orders', state: 'filtered' }, WHO);
  await mended.drain();
  // The lines that the filter drops stay dropped.
  expect((await mended.counts('orders')).done).toBe(3);
  expect(await codesOf(mended)).not.toContain('split-finds-nothing');
});

test.each([
  ['the list is there and empty', { split: 'body.refunds' }],
  ['the filter drops the items', { split: 'body.lines', key: 'body.sku', filter: 'body.quantity > 1' }],
])('nothing is wrong where %s', async (_, flow) => {
  const app = await open(flow);
  await postOrders(app);
  expect(await codesOf(app)).toEqual([]);
});

test('a split that seldom matches is acknowledged once', async () => {
  const app = await open({ split: 'body.lines[quantity > 100]' });
  await postOrders(app);
  await app.doctor.acknowledge((await findingOf(app, 'split-finds-nothing')).id);
  await postOrders(app, 5);
  expect(await codesOf(app)).toEqual([]);
});
